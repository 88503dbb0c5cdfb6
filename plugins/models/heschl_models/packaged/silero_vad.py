"""Silero's detector of speech."""

import math

import torch
from safetensors.torch import load_file
from torch import nn
from torch.nn.functional import conv1d, pad

from heschl import Layer, TorchModel
from heschl_models.packaged.catalogue import WEIGHTS

_RATE, _CHUNK, _CONTEXT = 16_000, 512, 64
_WINDOW, _HOP = 256, 128
_BINS = _WINDOW // 2 + 1
_CONVOLUTIONS = {"conv1": (128, 1), "conv2": (64, 2), "conv3": (64, 2), "conv4": (128, 1)}
"""Each one's channels and stride."""
_LAYERS = (*_CONVOLUTIONS, "lstm", "speech")
_UNITS = 128


class ChunkConvolution(nn.Conv1d):
    """A rectified convolution within each chunk, on `(sound, time, channel)`."""

    def __init__(self, given: int, channels: int, stride: int, steps: int) -> None:
        super().__init__(given, channels, 3, stride, 1)
        self._steps = steps

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        chunks = input.reshape(-1, self._steps, self.in_channels).mT
        return super().forward(chunks).relu().mT.reshape(len(input), -1, self.out_channels)


class SpeechDetector(nn.Module):
    """It hears chunks of 32 ms. Only its LSTM carries anything from one to the next."""

    fourier: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("fourier", torch.empty(2 * _BINS, 1, _WINDOW))
        given, steps = _BINS, _CHUNK // _HOP
        self.convolutions = nn.ModuleDict()
        for name, (channels, stride) in _CONVOLUTIONS.items():
            self.convolutions[name] = ChunkConvolution(given, channels, stride, steps)
            given, steps = channels, math.ceil(steps / stride)
        self.recurrence = nn.LSTM(given, _UNITS, batch_first=True)
        self.readout = nn.Linear(_UNITS, 1)
        for name in _LAYERS:
            self.add_module(name, nn.Identity())  # somewhere to hang the hooks

    def forward(self, waves: torch.Tensor) -> torch.Tensor:
        filled = pad(waves, (_CONTEXT, -waves.shape[1] % _CHUNK))
        chunks = filled.unfold(1, _CONTEXT + _CHUNK, _CHUNK).flatten(0, 1)[:, None]
        parts = conv1d(pad(chunks, (0, _CONTEXT), "reflect"), self.fourier, stride=_HOP)
        frames = torch.hypot(*parts.split(_BINS, dim=1)).mT.reshape(len(waves), -1, _BINS)
        seconds = (filled.shape[1] - _CONTEXT) / _RATE
        for name, convolution in self.convolutions.items():
            frames = self._shown(name, convolution(frames), seconds)
        frames = self._shown("lstm", self.recurrence(frames)[0], seconds)
        return self._shown("speech", self.readout(frames.relu()).sigmoid(), seconds)

    def _shown(self, name: str, frames: torch.Tensor, seconds: float) -> torch.Tensor:
        """With their times, since the last chunk may outlast the sound."""
        count = frames.shape[1]
        times = (torch.arange(count, dtype=torch.float64) + 0.5) * seconds / count
        self.get_submodule(name)((frames, times))
        return frames


def load() -> TorchModel:
    """With the published weights."""
    saved = load_file(WEIGHTS["silero-vad"].path())
    weights = {
        "fourier": saved.pop("stft_conv.weight"),
        "readout.weight": saved.pop("final_conv.weight")[..., 0],
        "readout.bias": saved.pop("final_conv.bias"),
    }
    for name, values in saved.items():
        owner, _, part = name.partition(".")
        ours = f"recurrence.{part}_l0" if owner == "lstm_cell" else f"convolutions.{name}"
        weights[ours] = values
    network = SpeechDetector()
    network.load_state_dict(weights)
    return TorchModel(network, _RATE, [Layer(name, time_axis=1, times=1) for name in _LAYERS])
