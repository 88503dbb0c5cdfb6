"""CCnorm (Schoppe et al., 2016): a correlation, as a share of the best that the noise allows.

CCnorm = cov(prediction, mean response) / sqrt(var(prediction) x SP)
SP = (N var(mean response) - mean over the N trials of var(trial)) / (N - 1)

SP equals var(mean response) less the sum over trials of var(e), where e is a trial's difference
from the mean over sqrt(N (N - 1)). In that form, each sound may have its own N.
"""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from heschl.contracts import mean_of_known


class CcNorm:
    """For `(trial, sound, time, target)` responses, with NaN where one is missing.

    A moment with one trial says nothing of the noise, and is not scored.
    """

    def __init__(self, trials: NDArray[Any]) -> None:
        count = (~np.isnan(trials)).sum(axis=0)
        self._scored, mean = count > 1, mean_of_known(trials, axis=0)
        self._mean = np.where(self._scored, mean, 0)
        self._noise_sums = np.empty((len(trials), *mean.shape[::2]))
        self._noise_squares = np.zeros(mean.shape[::2])
        for sums, trial in zip(self._noise_sums, trials, strict=True):
            noise = np.nan_to_num(trial - mean) / np.sqrt((count * (count - 1)).clip(1))
            sums[:] = noise.sum(axis=1)
            self._noise_squares += np.square(noise).sum(axis=1)

    def __call__(
        self, predicted: torch.Tensor, counts: NDArray[np.floating]
    ) -> NDArray[np.float64]:
        """`(weighting, target)`, from `(sound, time, target)` and `(weighting, sound)` counts.

        A constant prediction scores 0. A target whose signal power is not positive has NaN.
        """
        p, y = predicted.numpy(force=True).astype(np.float64) * self._scored, self._mean
        moments = (counts @ self._scored.sum(axis=1)).clip(1)
        mean_p, mean_y, pp, yy, py = (
            counts @ term.sum(axis=1) / moments for term in (p, y, p * p, y * y, p * y)
        )
        noise_means = np.square(counts @ self._noise_sums / moments).sum(axis=0)
        power = yy - mean_y**2 - (counts @ self._noise_squares / moments - noise_means)
        spread = np.where(pp - mean_p**2 > 1e-12 * pp, pp - mean_p**2, np.inf)
        return np.asarray(
            (py - mean_p * mean_y) / np.sqrt(spread * np.where(power > 0, power, np.nan))
        )
