"""Splits and resamples. They depend on the stimulus set alone, so every model meets the same."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heschl.errors import HeschlError
from heschl.fingerprints.digests import digest
from heschl.ordering import natural_order

SPLITS = 10
BOOTSTRAP_RESAMPLES = 500
HALVES = 30
FEWEST_STIMULI = 16
"""The splits of a random half then have four sounds a side, the least that CKA accepts."""


@dataclass(frozen=True)
class Split:
    """The ids of the stimuli to fit on, and of those to test on."""

    train: tuple[str, ...]
    test: tuple[str, ...]


@dataclass(frozen=True)
class Half:
    """A random half of the stimuli, with splits of its own."""

    stimulus_ids: tuple[str, ...]
    splits: tuple[Split, ...]


@dataclass(frozen=True)
class Resamples:
    """Bootstrap counts, and random halves for the metrics that repeated sounds would bias."""

    stimulus_ids: tuple[str, ...]
    counts: NDArray[np.int64]
    """`(resample, stimulus)`: how often each stimulus was drawn."""
    halves: tuple[Half, ...]


def generator_for(*labels: object) -> np.random.Generator:
    """A generator that is seeded by what it is for."""
    return np.random.default_rng(int(digest(*labels), 16))


def bootstrap_counts(units: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """`(resample, unit)`: how often each of so many units is drawn, with replacement."""
    return rng.multinomial(units, np.full(units, 1 / units), size=BOOTSTRAP_RESAMPLES)


def measured_then_resampled(units: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """`bootstrap_counts`, after a first row of ones that stands for the data themselves."""
    return np.vstack([np.ones(units), bootstrap_counts(units, rng)])


def draw_splits(stimulus_ids: Iterable[str]) -> tuple[Split, ...]:
    """Ten random splits in two; of an odd number, training gets the extra one."""
    return _splits(_enough(stimulus_ids))


def draw_resamples(stimulus_ids: Iterable[str]) -> Resamples:
    """The resamples of a stimulus set. Benchmarks that share their sounds share these too."""
    ids = _enough(stimulus_ids)
    rng = generator_for("resamples", ids)
    counts = bootstrap_counts(len(ids), rng)
    halves = []
    for _ in range(HALVES):
        half = [ids[at] for at in np.sort(rng.permutation(len(ids))[: len(ids) // 2])]
        halves.append(Half(tuple(half), _splits(half)))
    return Resamples(tuple(ids), counts, tuple(halves))


def _enough(stimulus_ids: Iterable[str]) -> list[str]:
    ids = natural_order(stimulus_ids)
    if len(ids) < FEWEST_STIMULI:
        raise HeschlError(f"A score needs at least {FEWEST_STIMULI} stimuli, not {len(ids)}.")
    return ids


def _splits(ids: list[str]) -> tuple[Split, ...]:
    rng = np.random.default_rng(0)
    size = (len(ids) + 1) // 2
    orders = ([ids[at] for at in rng.permutation(len(ids))] for _ in range(SPLITS))
    return tuple(Split(tuple(order[:size]), tuple(order[size:])) for order in orders)
