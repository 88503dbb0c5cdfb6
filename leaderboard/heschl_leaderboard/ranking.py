"""Ranks as ranges, so that ties show as ties."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc

from heschl.comparison import ROUNDING, SIGNIFICANCE, require_comparable
from heschl.errors import HeschlError
from heschl.evaluation import Z_95, Estimate
from heschl.result import Result
from heschl.selection.factors import LEAST_BAYES_FACTOR


@dataclass(frozen=True)
class Rank:
    """The best and worst place that a model could hold, given the noise."""

    result: Result
    best: int
    worst: int


def rank(results: Sequence[Result]) -> list[Rank]:
    """Rank results of one benchmark, highest score first. Those with no score are left out."""
    require_comparable(results)
    if results and not results[0].benchmark_card.ranked:
        raise HeschlError(f"{results[0].benchmark_card.title} is not a ranked benchmark.")
    scored = [(result, score) for result in results if (score := result.evaluation.score)]
    graded = any(result.metric_card.log_evidence for result in results)
    places = rank_ranges([score for _, score in scored], log_evidence=graded)
    ranks = [Rank(result, *place) for (result, _), place in zip(scored, places, strict=True)]
    return sorted(ranks, key=lambda rank: -(rank.result.score or 0))


def rank_ranges(scores: Sequence[Estimate], *, log_evidence: bool = False) -> list[tuple[int, int]]:
    """Each score's best and worst place, by the test of `heschl compare`, on all pairs at once.

    A rank runs from 1 + the number of models that are significantly better to the number that are
    not significantly worse, with Holm's correction over that model's comparisons. A pair whose
    difference has no interval is a tie.
    """
    if not scores:
        return []
    values = np.array([score.value for score in scores])
    gaps, errors = values[:, None] - values, _errors_of_differences(scores)
    with np.errstate(divide="ignore", invalid="ignore"):
        p = erfc(np.abs(gaps) / errors / math.sqrt(2))
    decided = _holm_rejects(np.where(np.isnan(p) | (np.abs(gaps) < ROUNDING), 1, p))
    if log_evidence:
        decided &= np.abs(gaps) - Z_95 * errors >= math.log(LEAST_BAYES_FACTOR)
    best = 1 + (decided & (gaps < 0)).sum(axis=1)
    worst = len(scores) - (decided & (gaps > 0)).sum(axis=1)
    return list(zip(best.tolist(), worst.tolist(), strict=True))


def _errors_of_differences(scores: Sequence[Estimate]) -> NDArray[np.float64]:
    """`(a, b)`: the deviation of a's replicates minus b's, over those that both have; or NaN."""
    lengths = np.array([len(score.replicates) for score in scores])
    draws = np.full((len(scores), lengths.max()), np.nan)
    for row, score in zip(draws, scores, strict=True):
        row[: len(score.replicates)] = np.array(score.replicates, float) - score.value
    known, x = np.isfinite(draws).astype(float), np.nan_to_num(draws)
    counts, sums, squares = known @ known.T, x @ known.T, np.square(x) @ known.T
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = squares + squares.T - 2 * x @ x.T - np.square(sums - sums.T) / counts
        errors = np.sqrt(spread.clip(0) / (counts - 1))
    paired = (lengths[:, None] == lengths) & (counts >= np.maximum(2, lengths / 2))
    return np.where(paired, errors, np.nan)


def _holm_rejects(p: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Holm's procedure on each row. Its p of 1 against itself sorts last, and is not counted."""
    order = p.argsort(axis=1)
    remaining = np.arange(len(p) - 1, -1, -1).clip(1)
    passes = np.take_along_axis(p, order, axis=1) * remaining < SIGNIFICANCE
    rejects = np.empty(p.shape, np.bool_)
    np.put_along_axis(rejects, order, np.logical_and.accumulate(passes, axis=1), axis=1)
    return rejects
