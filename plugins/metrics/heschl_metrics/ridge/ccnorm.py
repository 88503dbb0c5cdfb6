"""CCnorm (Schoppe et al., 2016): a correlation, as a share of the best that the noise allows.

CCnorm = cov(prediction, mean response) / sqrt(var(prediction) x SP)
SP = (N var(mean response) - mean over the N trials of var(trial)) / (N - 1)
"""

from collections.abc import Sequence

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray

from heschl import HeschlError, NotApplicableError


class CcNorm:
    """For responses with repetitions, whose sounds are predicted in the order of `stimulus_ids`."""

    def __init__(self, responses: xr.DataArray, stimulus_ids: Sequence[str]) -> None:
        ids = responses["stimulus_id"].values
        if sorted(stimulus_ids) != sorted(set(ids)):
            raise HeschlError("CCnorm needs splits that test each sound exactly once.")
        values = responses.transpose("presentation", "time_bin", "neuroid").values
        trials = [values[ids == name] for name in stimulus_ids]
        if len({len(own) for own in trials}) > 1 or len(trials[0]) < 2:
            raise NotApplicableError(
                "CCnorm needs the same repetitions of every sound, two or more"
            )
        stacked = np.stack(trials, axis=1).astype(np.float64)  # (trial, sound, time, target)
        self._mean = stacked.mean(axis=0)
        self._trial_means = stacked.mean(axis=2)
        self._trial_squares = np.square(stacked).mean(axis=(0, 2))

    def __call__(
        self, predicted: torch.Tensor, counts: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        """`(weighting, target)`, from `(sound, time, target)` and `(weighting, sound)` counts.

        A constant prediction scores 0. A target whose signal power is not positive has NaN.
        """
        p, y = predicted.numpy(force=True).astype(np.float64), self._mean
        shares, trials = counts / counts.sum(axis=1, keepdims=True), len(self._trial_means)
        mean_p, mean_y, pp, yy, py = (
            shares @ term.mean(axis=1) for term in (p, y, p * p, y * y, p * y)
        )
        of_trials = shares @ self._trial_squares - np.square(shares @ self._trial_means).mean(
            axis=0
        )
        power = (trials * (yy - mean_y**2) - of_trials) / (trials - 1)
        spread = np.where(pp - mean_p**2 > 1e-12 * pp, pp - mean_p**2, np.inf)
        return np.asarray(
            (py - mean_p * mean_y) / np.sqrt(spread * np.where(power > 0, power, np.nan))
        )
