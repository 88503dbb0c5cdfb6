"""Resemblyzer's speaker encoder."""

import torch
from torch import nn

from heschl import TorchModel
from heschl_models.packaged.catalogue import WEIGHTS

_RATE, _WINDOW, _HOP, _BANDS = 16_000, 400, 160, 40
_UNITS, _DEPTH = 256, 3
_LEAST_RMS = 10 ** (-30 / 20)  # its makers raise every quieter sound to -30 dBFS


class SpeakerEncoder(nn.Module):
    """The makers' one stacked LSTM is three here, so that each can be scored.

    They read the embedding from the last frame only. Here every frame has its own.
    """

    filters: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("filters", _slaney_filters(), persistent=False)
        self.lstm1 = nn.LSTM(_BANDS, _UNITS, batch_first=True)
        self.lstm2 = nn.LSTM(_UNITS, _UNITS, batch_first=True)
        self.lstm3 = nn.LSTM(_UNITS, _UNITS, batch_first=True)
        self.linear = nn.Linear(_UNITS, _UNITS)
        self.embedding = nn.Identity()

    def forward(self, waves: torch.Tensor) -> torch.Tensor:
        rms = waves.square().mean(dim=1, keepdim=True).sqrt()
        raised = waves * torch.where(rms > 0, _LEAST_RMS / rms, 1).clamp(min=1)
        window = torch.hann_window(_WINDOW, device=waves.device)
        spectra = torch.stft(
            raised, _WINDOW, _HOP, window=window, pad_mode="constant", return_complex=True
        )
        frames = spectra.abs().square().mT @ self.filters  # power, with no logarithm
        for lstm in (self.lstm1, self.lstm2, self.lstm3):
            frames, _ = lstm(frames)
        embeddings = nn.functional.normalize(self.linear(frames).relu(), dim=-1)
        return torch.as_tensor(self.embedding(embeddings))


def load() -> TorchModel:
    """With the published weights."""
    saved = torch.load(WEIGHTS["resemblyzer"].path(), "cpu", weights_only=True)["model_state"]
    weights = {name: saved[name] for name in ("linear.weight", "linear.bias")}
    for depth in range(_DEPTH):
        for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh"):
            weights[f"lstm{depth + 1}.{part}_l0"] = saved[f"lstm.{part}_l{depth}"]
    network = SpeakerEncoder()
    network.load_state_dict(weights)
    return TorchModel(network, _RATE, ["lstm1", "lstm2", "lstm3", "embedding"])


def _slaney_filters() -> torch.Tensor:
    """`(frequency, band)`, as librosa makes them by default."""
    from transformers.audio_utils import mel_filter_bank

    filters = mel_filter_bank(_WINDOW // 2 + 1, _BANDS, 0, _RATE / 2, _RATE, "slaney", "slaney")
    return torch.tensor(filters, dtype=torch.float32)
