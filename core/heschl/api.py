"""The functions for notebooks and scripts."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Literal

import pandas as pd

from heschl.audio.sounds import Sound
from heschl.contracts.model import MEAN, Pooling
from heschl.contracts.result import Result
from heschl.errors import HeschlError
from heschl.plugins.loading import BenchmarkLike, load_benchmark
from heschl.scoring import store
from heschl.scoring.models import ModelLike, as_candidate, members_of, name_apart
from heschl.scoring.run import Run
from heschl.stats.comparison import Comparison, compare_results

if TYPE_CHECKING:
    import xarray as xr

SoundLike = Sound | str | os.PathLike[str]

_RESULT_COLUMNS = [
    "model", "benchmark", "version", "metric", "status", "score", "ci_low", "ci_high",
    "data", "ranked", "seed", "fingerprint", "created", "key", "source",
]  # fmt: skip


def score(
    model: ModelLike,
    benchmark: BenchmarkLike,
    metric: str | None = None,
    *,
    seed: int | None = None,
    device: str | None = None,
    fresh: bool = False,
) -> Result:
    """Score a model, given as a MODEL or as an object, and store the result.

    Args:
        model: A MODEL, as the command line takes it, or a model object.
        benchmark: A registered name, a study's file, or a `Benchmark`.
        metric: A metric in place of the benchmark's own.
        seed: Seeds the model's `load`, and any untrained control.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        fresh: Whether to compute everything again, and reuse nothing that is stored.

    Returns:
        The result, which has `score`, `ci`, `groups`, `layers` and `detail`.

    Example:
        >>> result = heschl.score("mel", "simulated-voxels")
        >>> list(result.groups)
        ['early', 'middle', 'late']
    """
    loaded = load_benchmark(benchmark)
    with as_candidate(model, seed=seed, device=device, fresh=fresh) as candidate:
        return Run(candidate, loaded, metric).score()


def compare(
    models: Sequence[ModelLike],
    benchmark: BenchmarkLike,
    metric: str | None = None,
    *,
    seed: int | None = None,
    device: str | None = None,
    fresh: bool = False,
) -> list[Comparison]:
    """Score the models, and say for each pair whether one really beats the other.

    Args:
        models: Two models or more, each a MODEL or an object.
        benchmark: A registered name, a study's file, or a `Benchmark`.
        metric: A metric in place of the benchmark's own.
        seed: Seeds the model's `load`, and any untrained control.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        fresh: Whether to compute everything again, and reuse nothing that is stored.

    Returns:
        A `Comparison` for each pair.

    Example:
        >>> (pair,) = heschl.compare(["mel", "cochleagram"], "simulated-voxels")
        >>> pair.a, pair.b
        ('mel', 'cochleagram')
    """
    loaded = load_benchmark(benchmark)
    scored = []
    with ExitStack() as held:
        candidates = [
            held.enter_context(as_candidate(model, seed=seed, device=device, fresh=fresh))
            for given in models
            for model in (members_of(given) if isinstance(given, str) else [given])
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
    fresh: bool = False,
) -> dict[str, xr.DataArray]:
    """A model's cached activations for sound files or `Sound`s, by layer, in the order given.

    Args:
        model: A MODEL, as the command line takes it, or a model object.
        sounds: One file or `Sound`, or several.
        pooling: `"mean"`, `"mean-abs"` or `Pooling("series", rate)`.
        seed: Seeds the model's `load`, and any untrained control.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        fresh: Whether to compute everything again, and reuse nothing that is stored.

    Returns:
        For each layer, a `presentation` x `neuroid` [x `time_bin`] array.

    Example:
        >>> tone = heschl.Sound.from_array(np.sin(np.arange(16_000) / 5), 16_000, "tone")
        >>> heschl.activations("mel", tone)["mel"].shape
        (1, 64)
    """
    from heschl.scoring.extraction import extract_sounds

    listed = [sounds] if isinstance(sounds, Sound | str | os.PathLike) else list(sounds)
    if not all(isinstance(sound, Sound | str | os.PathLike) for sound in listed):
        raise HeschlError(
            "Sounds are paths of files, or heschl.Sound objects. "
            "For an array, use heschl.Sound.from_array(samples, rate, id)."
        )
    made = [sound if isinstance(sound, Sound) else Sound.from_file(sound) for sound in listed]
    pooling = Pooling(pooling) if isinstance(pooling, str) else pooling
    with as_candidate(model, seed=seed, device=device, fresh=fresh) as candidate:
        return extract_sounds(candidate, made, pooling)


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
