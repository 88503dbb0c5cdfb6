"""A model's answer to one fixed sound. It shows whether two loadings gave the same model."""

from collections.abc import Sequence

import numpy as np

from heschl import HeschlError, Model
from heschl.compute import seeded
from heschl.contracts import MEAN
from heschl.errors import blame, some_of
from heschl_leaderboard.submissions.card import Probe

_SECONDS = 2
_DIRECTIONS = 16
_SAME_MACHINE = 1e-5
_OTHER_MACHINE = 0.01  # a GPU's reduced precision moves activations by a tenth of this


class UnusedWeightsError(HeschlError):
    """A model came with weights, and runs without them."""


def probe_of(model: Model) -> Probe:
    """Each layer's activations, along a few fixed directions."""
    # Unlike the newer generators, RandomState draws the same in every version of numpy.
    samples = _SECONDS * model.describe().sample_rate
    noise = np.random.RandomState(0).normal(0, 0.05, (1, samples))
    with blame("The model failed on a sound"), seeded(0):
        layers = model.extract((noise * np.hanning(samples)).astype(np.float32), MEAN)
    probe = {}
    for name, values in layers.items():
        directions = np.random.RandomState(0).standard_normal((_DIRECTIONS, values.size))
        probe[name] = np.nan_to_num(directions @ values.ravel()).tolist()
    return probe


def require_weights_used(weights: Sequence[str], whole: Probe, without: Probe | None) -> None:
    """`without` is the answer with those files taken away; None if the model then fails.

    This needs no watch on system calls, so it holds for every file format and on every system.
    """
    if without is not None and not _differing(whole, without, _SAME_MACHINE):
        raise UnusedWeightsError(
            f"load() uses none of the weights that came with it ({some_of(weights)}), so the "
            "score would not be that of your trained model. Give load() the argument that names "
            f"the file, as in checkpoint={weights[0]}: after --arg, or under Arguments in the "
            "form. If the model does not need these files, leave them out."
        )


def require_same_model(submitters: Probe, packed: Probe) -> None:
    """Refuse a copy that answers otherwise than the model did where its submitter ran it."""
    if layers := _differing(submitters, packed, _OTHER_MACHINE):
        raise HeschlError(
            f"The packed model gives other activations than your own copy, in {some_of(layers)}, "
            "so its score would not be the one that you saw. Look for a file outside its folder, "
            "a hidden file, an environment variable or a library's version that it depends on."
        )


def _differing(first: Probe, second: Probe, tolerance: float) -> list[str]:
    return [
        name
        for name in first | second
        if len(first.get(name, ())) != len(second.get(name, ()))
        or np.linalg.norm(np.subtract(first[name], second[name]))
        > tolerance * np.linalg.norm(first[name]) + 1e-6
    ]
