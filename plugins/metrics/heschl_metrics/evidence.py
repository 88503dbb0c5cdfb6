"""The exact evidence for a ridge regression, against the mean alone.

Let l be the eigenvalues of the centred Gram matrix, and p the share of the centred target's sum
of squares along each eigenvector. With a flat prior on the mean and Jeffreys' on the noise,

    log BF(a) = -1/2 sum log(1 + l/a) - (n - 1)/2 log sum p / (1 + l/a)
"""

import math

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from heschl.devices import choose_device, float64_device
from heschl_metrics.arrays import (
    require_finite,
    require_same_rows,
    standardised,
    to_float64,
)
from heschl_metrics.pairing import paired
from heschl_metrics.spectrum import PENALTIES, Features, Spectrum

_NOTHING_LEFT = 1e-20  # of a z-scored target's variance, once the baseline is removed


def log_bayes_factor(x: ArrayLike, y: ArrayLike, *, device: str = "auto") -> NDArray[np.float64]:
    """Each target's log Bayes factor, from `(observation, feature)` and `(observation, target)`."""
    features, targets = paired(x, y)
    require_same_rows(features, targets, fewest=3)
    require_finite(features, "x")
    require_finite(targets, "y")
    chosen, rows = choose_device(device), np.arange(len(features))
    spectrum = Features(features, chosen).spectrum(rows, rows[:0])
    values = standardised(to_float64(targets, float64_device(chosen)))
    return log_mean_exp(log_evidence_by_penalty(spectrum, values)).numpy(force=True)


def log_evidence_by_penalty(spectrum: Spectrum, y: torch.Tensor) -> torch.Tensor:
    """`(penalty, target)`, for z-scored `(observation, target)` y. A constant target gives 0."""
    y, _ = spectrum.baseline.removed(y, y.new_zeros(0, y.shape[1]))
    total = y.square().sum(dim=0)
    shares = (spectrum.basis.T @ y).square() / total
    outside = 0 if spectrum.is_complete else (1 - shares.sum(dim=0)).clamp_min(0)
    inflation = 1 + spectrum.eigenvalues / y.new_tensor(PENALTIES)[:, None]
    complexity = inflation.log().sum(dim=1, keepdim=True)
    misfit = (inflation.reciprocal() @ shares + outside).log()
    evidence = -(complexity + spectrum.baseline.freedom * misfit) / 2
    return torch.where(total > _NOTHING_LEFT * len(y), evidence, 0)


def log_mean_exp(log_values: torch.Tensor) -> torch.Tensor:
    """Average Bayes factors, not their logarithms, over the first axis."""
    return log_values.logsumexp(dim=0) - math.log(len(log_values))
