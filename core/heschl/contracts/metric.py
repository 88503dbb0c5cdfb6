"""The three kinds of metric. A metric is mathematics on arrays: it reads no file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import xarray as xr

    from heschl.cards import MetricCard
    from heschl.contracts.generative import GenerativeModel, Recording
    from heschl.evaluation import Evaluation
    from heschl.sampling import Resamples, Split


class Metric:
    """What all kinds share. `load_metric` sets the card and the device."""

    card: MetricCard
    device: torch.device = torch.device("cpu")


class EncodingMetric(Metric, ABC):
    """Scores how well layers predict responses."""

    @abstractmethod
    def __call__(
        self,
        layers: Mapping[str, xr.DataArray],
        responses: xr.DataArray,
        splits: Sequence[Split],
        resamples: Resamples | None,
    ) -> Evaluation:
        """Score by target and layer, and summarise by the responses' regions and subjects.

        All arrays are `presentation` x `neuroid`, and are joined by `stimulus_id`. Without
        resamples there are no intervals.
        """


class SimilarityMetric(Metric, ABC):
    """Scores how alike two arrays are. Only `__call__` is required."""

    @abstractmethod
    def __call__(self, x: ArrayLike, y: ArrayLike) -> float:
        """Compare two `(observation, variable)` arrays with the same observations."""

    def represent(self, x: NDArray[np.floating]) -> Any:
        """Do the work that depends on one array only, for one that will meet many others."""
        return x

    def compare(self, a: Any, b: Any) -> float:
        """Compare two outputs of `represent`."""
        return self(a, b)


@dataclass(frozen=True)
class Fit:
    """A generative model, fitted to one recording."""

    log_evidence: float
    mean: NDArray[np.float64]
    """The posterior mean of each parameter, in the order of the priors."""
    covariance: NDArray[np.float64]
    prediction: NDArray[np.float64]
    converged: bool
    residual: NDArray[np.float64]
    """The signal less the prediction, with the confounds projected out."""
    criteria: Mapping[str, float] = field(default_factory=dict)
    """Other approximations to the log evidence. Kumar's rule needs `aic` and `bic`."""


class EvidenceMetric(Metric, ABC):
    """Scores how probable a recording is under a generative model."""

    @abstractmethod
    def __call__(self, model: GenerativeModel, recording: Recording) -> Fit:
        """Fit the model."""
