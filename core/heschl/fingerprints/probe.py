"""Fingerprinting a model that no revision vouches for, by what it holds and what it does."""

from dataclasses import dataclass

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from heschl import home
from heschl.atomic import write_atomically
from heschl.audio.probe_sounds import PROBE_SECONDS, probe_waves
from heschl.contracts.model import MEAN, Activations, Model
from heschl.devices import seeded
from heschl.fingerprints.digests import digest, digest_array

# Threads and devices change the last bits of a float32; real changes are far larger.
_RELATIVE_TOLERANCE = 1e-4
_TOLERANCE_OF_LARGEST = 5e-5


@dataclass(frozen=True)
class ProbeOutcome:
    """A fingerprint, and whether the model repeated itself when seeded alike."""

    fingerprint: str
    repeatable: bool


def agree(a: Activations, b: Activations) -> bool:
    """Whether two sets of activations differ by no more than rounding."""
    return a.keys() == b.keys() and not differing_layers(a, b)


def differing_layers(a: Activations, b: Activations) -> list[str]:
    """The layers of `a` that differ from those of `b` by more than rounding."""

    def close(name: str) -> bool:
        largest = np.abs(np.nan_to_num(a[name], posinf=0, neginf=0)).max(initial=0)
        return a[name].shape == b[name].shape and np.allclose(
            a[name], b[name], _RELATIVE_TOLERANCE, _TOLERANCE_OF_LARGEST * largest, equal_nan=True
        )

    return [name for name in a if not close(name)]


def probe(model: Model, *also: object) -> ProbeOutcome:
    """Fingerprint a model by its identity, `also`, and its output on the probe sound.

    The output catches what the identity can't see, such as a file that is read while the model
    runs. It is matched against stored outputs within a tolerance, since it can't be hashed.
    """
    description = model.describe()
    waves = probe_waves(1, PROBE_SECONDS, description.sample_rate)

    def run() -> Activations:
        with seeded(0):
            output = model.extract(waves.copy(), MEAN)
        return {name: np.array(values, np.float32, order="C") for name, values in output.items()}

    before = model.identity()
    output, again = run(), run()
    # What changes merely because the model ran, like a counter, is no part of what it is.
    lasting = {key: now for key, now in model.identity().items() if before.get(key, now) == now}
    shape = description.model_dump(mode="json", include={"sample_rate", "input_seconds"})
    identity = digest(lasting, shape, [(at.name, at.depth) for at in description.layers], also)
    return ProbeOutcome(digest(identity, _variant(identity, output)), agree(output, again))


def _variant(identity: str, output: Activations) -> str:
    folder = home.probes_folder() / identity
    for path in sorted(folder.glob("*.safetensors")):
        try:
            if agree(load_file(path), output):
                return path.stem
        except SafetensorError:
            continue
    name = digest({layer: digest_array(values) for layer, values in output.items()})
    write_atomically(folder / f"{name}.safetensors", save(output))
    return name
