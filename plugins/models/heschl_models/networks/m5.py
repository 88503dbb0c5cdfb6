"""M5 (Dai et al., 2017), with the first kernel of 10 ms that Vogelsang et al. gave it."""

import torch
from torch import nn

from heschl import Layer
from heschl_models.networks.network import Network, Shape

_CONVOLUTIONS = ((128, 244, 4), (128, 3, 1), (256, 3, 1), (512, 3, 1))  # channels, kernel, stride
_POOL = 4


class M5(Network):
    """Four blocks on the waveform, the mean over time, and one dense layer."""

    sample_rate = 24_414

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        inputs = 1
        for number, (channels, kernel, stride) in enumerate(_CONVOLUTIONS, start=1):
            outputs = shape.scaled(channels)
            block = nn.Sequential(
                nn.Conv1d(inputs, outputs, kernel, stride, padding=(kernel - stride + 1) // 2),
                nn.BatchNorm1d(outputs),
                nn.ReLU(inplace=True),
                nn.MaxPool1d(_POOL, ceil_mode=True),
            )
            self.add_module(f"conv{number}", block)
            inputs = outputs
        self.output = nn.Linear(inputs, sum(shape.classes.values()))

    def logits(self, inputs: torch.Tensor, task: str) -> torch.Tensor:
        frames = inputs[:, None]
        for block in self.stages()[:-1]:
            frames = block(frames)
        return torch.as_tensor(self.output(frames.mean(dim=2)))

    def layers(self) -> list[Layer]:
        return [Layer(name) for name, _ in self.named_children()]

    def stages(self) -> list[nn.Module]:
        return list(self.children())

    def initialise(self) -> None:
        """Glorot's weights, as in Keras, which the paper used."""
        for module in self.modules():
            if isinstance(module, nn.Conv1d | nn.Linear) and module.bias is not None:
                nn.init.xavier_uniform_(module.weight)
                nn.init.zeros_(module.bias)

    def first_filters(self) -> torch.Tensor:
        """`(filter, sample)`."""
        return self.get_parameter("conv1.0.weight").detach()[:, 0]
