"""The functions for notebooks and scripts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Literal

import pandas as pd

from heschl import store
from heschl.audio.sounds import Sound
from heschl.comparison import Comparison, compare_results
from heschl.contracts.model import MEAN, Pooling
from heschl.errors import HeschlError
from heschl.loading import BenchmarkLike, ModelLike, as_candidate, load_benchmark, name_apart
from heschl.result import Result
from heschl.scorer import Run, activations_of

if TYPE_CHECKING:
    import xarray as xr

SoundLike = Sound | str | os.PathLike[str]

_RESULT_COLUMNS = [
    "model", "benchmark", "version", "metric", "status", "score", "ci_low", "ci_high",
    "data", "ranked", "seed", "fingerprint", "created", "key",
]  # fmt: skip


def score(
    model: ModelLike,
    benchmark: BenchmarkLike,
    metric: str | None = None,
    *,
    seed: int | None = None,
    device: str | None = None,
) -> Result:
    """Score a model, given as a MODEL or as an object, and store the result."""
    loaded = load_benchmark(benchmark)
    with as_candidate(model, seed=seed, device=device) as candidate:
        return Run(candidate, loaded, metric).score()


def compare(
    models: Sequence[ModelLike],
    benchmark: BenchmarkLike,
    metric: str | None = None,
    *,
    seed: int | None = None,
    device: str | None = None,
) -> list[Comparison]:
    """Score the models, and say for each pair whether one really beats the other."""
    loaded = load_benchmark(benchmark)
    scored = []
    with ExitStack() as held:
        candidates = [
            held.enter_context(as_candidate(at, seed=seed, device=device)) for at in models
        ]
        name_apart(candidates)
        for candidate in candidates:
            scored.append(Run(candidate, loaded, metric).score())
            candidate.unload()
    return compare_results(scored)


def activations(
    model: ModelLike,
    sounds: SoundLike | Iterable[SoundLike],
    pooling: Pooling | Literal["mean", "mean-abs"] = MEAN,
    *,
    seed: int | None = None,
    device: str | None = None,
) -> dict[str, xr.DataArray]:
    """A model's cached activations for sound files or `Sound`s, by layer, in the order given."""
    listed = [sounds] if isinstance(sounds, Sound | str | os.PathLike) else list(sounds)
    if not all(isinstance(sound, Sound | str | os.PathLike) for sound in listed):
        raise HeschlError(
            "Sounds are paths of files, or heschl.Sound objects. "
            "For an array, use heschl.Sound.from_array(samples, rate, id)."
        )
    made = [sound if isinstance(sound, Sound) else Sound.from_file(sound) for sound in listed]
    pooling = Pooling(pooling) if isinstance(pooling, str) else pooling
    with as_candidate(model, seed=seed, device=device) as candidate:
        return activations_of(candidate, made, pooling)


def results() -> pd.DataFrame:
    """Every stored result, a row each, oldest first. Models that share a name differ in
    `fingerprint`; a score that does not apply is NaN."""
    rows = []
    for result in store.stored_results():
        low, high = result.ci or (None, None)
        created = result.provenance.created
        rows.append({**result.summary(), "ci_low": low, "ci_high": high, "created": created})
    frame = pd.DataFrame(rows, columns=_RESULT_COLUMNS)
    return frame.astype(dict.fromkeys(["score", "ci_low", "ci_high"], float))
