"""Which targets repeat themselves, and how well (Kell et al., 2018)."""

import itertools

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

from heschl_metrics.inputs.arrays import standardised
from heschl_metrics.ridge.explained_variance import median

FALSE_DISCOVERY_RATE = 0.01


def least_reliability(stimuli: int) -> float:
    """The correlation whose one-sided p is 0.05: Kell's floor of 0.128 for 165 stimuli."""
    t = float(stdtrit(stimuli - 2, 0.95))
    return float(t / np.sqrt(t**2 + stimuli - 2))


def reliability(repetitions: torch.Tensor) -> torch.Tensor:
    """`(target,)`: the reliability of the mean of `(repetition, sound, target)` values.

    It is the median correlation between pairs of repetitions, Spearman-Brown corrected.
    """
    count = len(repetitions)
    pairs = itertools.combinations(map(standardised, repetitions.clone()), 2)
    r = median([(a * b).mean(dim=0) for a, b in pairs]).clamp(0, 1)
    return count * r / (1 + (count - 1) * r)


def odd_even_correlation(repetitions: torch.Tensor) -> torch.Tensor:
    """`(target,)`: the correlation between the means of the odd and of the even repetitions."""
    odd, even = (standardised(repetitions[first::2].mean(dim=0)) for first in (0, 1))
    return (odd * even).mean(dim=0)


def are_reliable(correlations: NDArray[np.floating], stimuli: int) -> NDArray[np.bool_]:
    """Which correlations have a one-sided p that passes Benjamini and Hochberg's procedure."""
    r = correlations.clip(-1 + 1e-12, 1 - 1e-12)
    p = stdtr(stimuli - 2, -r * np.sqrt((stimuli - 2) / (1 - r**2)))
    ordered = np.sort(p)
    passing = ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(p) + 1) / len(p)
    return np.asarray(p <= ordered[passing].max(initial=-1))
