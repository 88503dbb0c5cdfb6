"""Intervals for the correlation between two patterns that are both measured with noise."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heschl.evaluation import Estimate

_LEAST_AGREEMENT = 0.5  # a pattern with no variation agrees with nothing


def pattern_estimate(
    metric: Callable[[Any, Any], float], model: NDArray[np.float64], human: NDArray[np.float64]
) -> Estimate:
    """Compare two stacks of patterns: first as measured, and then on each resample.

    A resample holds the measurement's noise twice, once from the data and once from resampling.
    That pulls every replicate toward 0, by the factor with which a resample correlates with its
    own original. Unless the replicates are stretched by as much, their spread is too small.
    """
    scores = [metric(ours, theirs) for ours, theirs in zip(model, human, strict=True)]
    attenuation = 1.0
    for patterns in (model, human):
        agreement = np.mean([metric(pattern, patterns[0]) for pattern in patterns[1:]])
        attenuation *= float(np.clip(agreement, _LEAST_AGREEMENT, 1))
    return Estimate.of(scores[0], scores[1:], 1 / attenuation)
