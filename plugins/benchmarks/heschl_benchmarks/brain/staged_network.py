"""The fixed network whose stages the simulated voxels are made from."""

import numpy as np
import torch
from torch import nn

from heschl import TorchModel
from heschl.audio import SAMPLE_RATE, log_mel

_BANDS, _UNITS, _STAGES = 32, 16, 4


class _Stage(nn.Module):
    """Rectified random filters of how the input varies over time.

    The input's time mean is removed first, so each stage holds what the one before does not.
    """

    def __init__(self, inputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        weights = rng.standard_normal((_UNITS, inputs, 5)) / np.sqrt(5 * inputs)
        self.weights = nn.Parameter(torch.tensor(weights, dtype=torch.float32))

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        change = frames - frames.mean(dim=2, keepdim=True)
        change = change / (change.square().mean(dim=(1, 2), keepdim=True).sqrt() + 1e-3)
        return nn.functional.conv1d(change, self.weights, padding=2).abs()


class _Spectrogram(nn.Module):
    def forward(self, waves: torch.Tensor) -> torch.Tensor:
        return log_mel(waves, _BANDS)


def staged_network() -> TorchModel:
    """A spectrogram, layer `0`, and three stages after it. The weights come from numpy's seed 0."""
    rng = np.random.default_rng(0)
    stages = [_Stage(_UNITS if stage else _BANDS, rng) for stage in range(_STAGES - 1)]
    return TorchModel(nn.Sequential(_Spectrogram(), *stages), SAMPLE_RATE)
