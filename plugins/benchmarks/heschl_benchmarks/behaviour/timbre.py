"""Whether instrument tones lie as far apart in the model as listeners rate them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from heschl import ONLY_DATASETS, Benchmark, Context, Estimate, Evaluation, Sound
from heschl.contracts import generator_for, measured_then_resampled, small_sample_stretch
from heschl.data import fetch

_RATINGS = "dissimilarity.txt"
_DISTANCE_DECIMALS = 12  # below this, a distance is rounding error


@dataclass(frozen=True)
class ToneSet:
    """One experiment's tones, and the mean rating of each pair, row by row above the diagonal."""

    name: str
    sounds: list[Sound]
    ratings: NDArray[np.float64]

    @property
    def author(self) -> str:
        """The first author, whose sets share tones and so count as one."""
        return re.split(r"\d", self.name)[0]


def tone_sets() -> list[ToneSet]:
    """The 17 sets. A matrix's rows are its folder's file names, sorted by code point."""
    files = {PurePosixPath(name): path for name, path in sorted(fetch("timbre").items())}
    sets = []
    for ratings in (name for name in files if name.name == _RATINGS):
        tones = [name for name in files if name.parent == ratings.parent and name != ratings]
        sounds = [Sound.from_file(files[name], f"{name.parent}.{name.stem}") for name in tones]
        above = np.loadtxt(files[ratings])[np.triu_indices(len(sounds), 1)]
        sets.append(ToneSet(str(ratings.parent), sounds, above))
    return sets


class Timbre(Benchmark):
    """Each author's sets are scored at the layer that is best on the other authors'."""

    def stimuli(self) -> list[Sound]:
        return [sound for tones in tone_sets() for sound in tones.sounds]

    def fingerprint(self) -> str:
        return ONLY_DATASETS

    def evaluate(self, model: Any, metric: Any, context: Context) -> Evaluation:
        sets = tone_sets()
        layers = context.activations([sound for tones in sets for sound in tones.sounds])
        return score_distances(sets, layers, metric)


def score_distances(
    sets: Sequence[ToneSet], layers: Mapping[str, xr.DataArray], metric: Any
) -> Evaluation:
    """Score the cosine distances in each layer against the ratings."""
    by_id = [array.swap_dims(presentation="stimulus_id") for array in layers.values()]
    distances = [
        [
            cosine_distances(layer.sel(stimulus_id=[tone.id for tone in tones.sounds]).values)
            for layer in by_id
        ]
        for tones in sets
    ]
    by_set = np.array(
        [
            [metric(distances, tones.ratings) for distances in own]
            for tones, own in zip(sets, distances, strict=True)
        ]
    )
    authors, author_of = np.unique([tones.author for tones in sets], return_inverse=True)
    by_author = np.array(
        [by_set[author_of == author].mean(axis=0) for author in range(len(authors))]
    )
    counts = measured_then_resampled(len(authors), generator_for("timbre"))
    # (resample, author): the best layer without that author, or any copy of them.
    chosen = ((counts @ by_author)[:, None] - counts[:, :, None] * by_author).argmax(axis=2)
    held_out = by_author[np.arange(len(authors)), chosen]

    def estimate(values: NDArray[np.float64]) -> Estimate:
        means = (counts * values).mean(axis=1)
        return Estimate.of(means[0], means[1:], small_sample_stretch(len(authors)))

    names, pairs = list(layers), [len(tones.ratings) for tones in sets]
    at_chosen = [own[layer] for own, layer in zip(distances, chosen[0, author_of], strict=True)]
    detail = xr.Dataset(
        {
            "correlation": (("set", "layer"), by_set),
            "chosen_layer": ("set", chosen[0, author_of]),
            "rating": ("pair", np.concatenate([tones.ratings for tones in sets])),
            "distance": ("pair", np.concatenate(at_chosen)),
        },
        coords={
            "set": [tones.name for tones in sets],
            "layer": names,
            "pair_set": ("pair", np.repeat([tones.name for tones in sets], pairs)),
        },
    )
    used = ", ".join(names[index] for index in np.unique(chosen[0]))
    return Evaluation.model_validate(
        {
            "score": estimate(held_out),
            "groups": dict(zip(authors, held_out[0], strict=True)),
            "layers": {
                name: estimate(by_author[:, column]).brief() for column, name in enumerate(names)
            },
            "curves": {
                author: dict(zip(names, own, strict=True))
                for author, own in zip(authors, by_author, strict=True)
            },
            "notes": (f"Each author is scored at the layer that is best on the others: {used}.",),
            "detail": detail,
        }
    )


def cosine_distances(vectors: NDArray[np.floating]) -> NDArray[np.float64]:
    """Uncentred, row by row above the diagonal. A zero vector is at 1 from every other."""
    rows = vectors.astype(np.float64)
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    unit = rows / np.where(lengths, lengths, 1)
    return np.asarray((1 - unit @ unit.T)[np.triu_indices(len(rows), 1)].round(_DISTANCE_DECIMALS))
