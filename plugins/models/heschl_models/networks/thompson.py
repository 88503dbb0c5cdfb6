"""The acoustic model of Thompson et al. (2019): nine convolutional layers, and three dense.

Her thesis gives the kernels and widths, and neither padding, pooling nor context. With no padding
and no pooling, 24 frames of context give the number of parameters nearest to her 7.2 million.
"""

import torch
from torch import nn

from heschl import Layer
from heschl.audio import SAMPLE_RATE, log_mel
from heschl_models.networks.network import Network, Shape

BANDS, CONTEXT = 45, 24
_CONVOLUTIONS = ((1024, 7), *((channels, 3) for channels in (256, 256, 128, 128, 128, 64, 64, 64)))
_DENSE = (600, 190)
_NARROWEST = 8
_TYPICAL_LOG_POWER, _ITS_SPREAD = -6, 4


class _MapMeans(nn.Module):
    """Each feature map's mean over frequency, which is what she compared with the brain."""

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return maps.mean(dim=2)


class Thompson(Network):
    """The dense layers slide along the sound and classify every frame. A sound gets the mean."""

    sample_rate = SAMPLE_RATE

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        trimmed = sum(kernel - 1 for _, kernel in _CONVOLUTIONS)
        kernels = [
            *(kernel for _, kernel in _CONVOLUTIONS),
            (BANDS - trimmed, CONTEXT - trimmed),
            1,
            1,
        ]
        hidden = [*(channels for channels, _ in _CONVOLUTIONS), *_DENSE]
        sizes = [1, *(shape.scaled(units, _NARROWEST) for units in hidden), *shape.classes.values()]
        self.weighted = nn.ModuleList(map(nn.Conv2d, sizes, sizes[1:], kernels))  # type: ignore[arg-type]
        self._names = [*(f"conv{number}" for number in range(1, 10)), "fc1", "fc2", "fc3"]
        for name in self._names:
            self.add_module(name, _MapMeans())

    def front_end(self, waves: torch.Tensor) -> torch.Tensor:
        bands = (log_mel(waves, BANDS) - _TYPICAL_LOG_POWER) / _ITS_SPREAD
        return nn.functional.pad(bands, (CONTEXT // 2, CONTEXT // 2 - 1), "replicate")

    def logits(self, inputs: torch.Tensor, task: str) -> torch.Tensor:
        frames, maps = inputs.shape[2] - CONTEXT + 1, inputs[:, None]
        for name, layer in zip(self._names, self.weighted, strict=True):
            maps = layer(maps.contiguous(memory_format=torch.channels_last))
            maps = maps if name == self._names[-1] else maps.relu_()
            if not self.training:
                self.get_submodule(name)(maps.narrow(3, (maps.shape[3] - frames + 1) // 2, frames))
        return maps.mean(dim=(2, 3))

    def layers(self) -> list[Layer]:
        return [Layer(name) for name in self._names]

    def stages(self) -> list[nn.Module]:
        return list(self.weighted)
