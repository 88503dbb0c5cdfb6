"""Representational similarity analysis."""

from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from heschl import HeschlError, SimilarityMetric
from heschl.compute import float64_device
from heschl_metrics.inputs.arrays import (
    average_ranks,
    require_finite,
    require_same_rows,
    standardised,
    to_float64,
)
from heschl_metrics.inputs.pairing import paired

MOST_OBSERVATIONS = 10_000
_DECIMALS = 12  # so that equal distances tie, whatever the order of summation


class Rsa(SimilarityMetric):
    """Spearman correlation between the upper triangles of two correlation-distance matrices.

    An observation whose variables are all equal counts as uncorrelated with every other.
    """

    def __call__(self, x: ArrayLike, y: ArrayLike) -> float:
        a, b = paired(x, y)
        require_same_rows(a, b, fewest=3)
        if 1 in (a.shape[1], b.shape[1]):
            raise HeschlError(
                "rsa correlates patterns across variables, so one variable is too few. Use cka."
            )
        return self.compare(self.represent(a), self.represent(b))

    def represent(self, x: NDArray[np.floating]) -> torch.Tensor:
        """The z-scored ranks of the distances."""
        if len(x) > MOST_OBSERVATIONS:
            raise HeschlError(
                f"rsa ranks every pair of observations, and takes at most {MOST_OBSERVATIONS:,}, "
                f"not {len(x):,}. Use cka, which has no limit."
            )
        require_finite(x, "the arrays")
        patterns = standardised(to_float64(x, float64_device(self.device)).T)
        correlations = patterns.T @ patterns / len(patterns)
        upper = torch.ones_like(correlations, dtype=torch.bool).triu_(1)
        return standardised(average_ranks(-correlations[upper].round(decimals=_DECIMALS)))

    def compare(self, a: Any, b: Any) -> float:
        return float(a @ b) / len(a)
