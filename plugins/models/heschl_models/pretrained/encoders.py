"""Hugging Face encoders as Models. Their layers are the `hidden_states`, less any padding."""

from __future__ import annotations

import copy
import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import torch

from heschl import Description, HeschlError, LayerInfo, ModelCard
from heschl.audio import PROBE_SECONDS, probe_waves
from heschl.compute import QuickLinearLayers
from heschl.fingerprints import digest_state
from heschl.wrapping import FrameModel, Pooler, count_parameters, shuffled_copy

_OUTPUT = "output"


class Encoder(FrameModel):
    """What the families share. Each says how it frames sound, and how much it takes at once."""

    hop: int
    """Samples from one frame to the next."""
    window: int | None = None
    """The samples that it pads to, and takes longer sounds in pieces of."""

    def __init__(self, network: Any, extractor: Any, card: ModelCard) -> None:
        self.network = network.eval()
        self.network.config.use_cache = False
        self.extractor = extractor
        self.sample_rate = extractor.sampling_rate
        self._card = card.model_copy(update={"parameters": count_parameters(network)})

    @abstractmethod
    def frames(self, state: torch.Tensor, samples: int) -> torch.Tensor:
        """The `(sound, time, unit)` part of a hidden state that covers so many samples."""

    def inputs(self, piece: torch.Tensor) -> torch.Tensor:
        """What the network takes for `(sound, sample)` waves."""
        features = self.extractor(
            list(piece.numpy()), sampling_rate=self.sample_rate, return_tensors="pt"
        )
        return torch.as_tensor(features[self.extractor.model_input_names[0]], dtype=torch.float32)

    def describe(self) -> Description:
        names = [f"layer{depth}" for depth in range(self.network.config.num_hidden_layers + 1)]
        rate = self.sample_rate / self.hop
        layers = [
            LayerInfo(name=name, depth=depth, frame_rate=rate) for depth, name in enumerate(names)
        ]
        if stride := self._output_stride:
            layers.append(LayerInfo(name=_OUTPUT, depth=len(layers), frame_rate=rate / stride))
        seconds = self.window / self.sample_rate if self.window else None
        return Description(
            card=self._card,
            sample_rate=self.sample_rate,
            layers=tuple(layers),
            input_seconds=seconds,
            permutable=True,
        )

    def run(self, waves: torch.Tensor, pooler: Pooler) -> None:
        for piece in waves.split(self.window or waves.shape[1], dim=1):
            samples = piece.shape[1]
            inputs = self.inputs(piece).to(self.device)
            with QuickLinearLayers():
                output = self.network(inputs, output_hidden_states=True)
            states = {f"layer{depth}": state for depth, state in enumerate(output.hidden_states)}
            if self._output_stride:
                states[_OUTPUT] = output.last_hidden_state
            for name, state in states.items():
                pooler.add_frames(name, self.frames(state, samples), samples / self.sample_rate)

    @cached_property
    def _output_stride(self) -> int:
        """For an output that a final norm or adapter sets apart, hidden frames to each; else 0."""
        waves = torch.from_numpy(probe_waves(1, PROBE_SECONDS, self.sample_rate))
        with torch.inference_mode():
            output = self.network(self.inputs(waves).to(self.device), output_hidden_states=True)
        last, own = output.hidden_states[-1], output.last_hidden_state
        return 0 if torch.equal(last, own) else round(last.shape[1] / own.shape[1])

    def to(self, device: torch.device) -> None:
        super().to(device)
        self.network.to(device)

    def state(self) -> dict[str, str]:
        settings = self.network.config.to_dict()
        return digest_state(
            {
                "wrapper": type(self),
                "weights": self.network.state_dict(),
                "config": {key: value for key, value in settings.items() if key[0] != "_"},
                "extractor": self.extractor.to_dict(),
            }
        )

    def permuted(self, seed: int) -> Encoder:
        control = copy.copy(self)
        control.network = shuffled_copy(self.network, seed)
        return control


class WaveformEncoder(Encoder):
    """wav2vec 2.0, HuBERT, WavLM and their kin, which take any length and never pad."""

    def __init__(self, network: Any, extractor: Any, card: ModelCard) -> None:
        super().__init__(network, extractor, card)
        self.hop, self._shortest = 1, 1
        for kernel, stride in zip(
            network.config.conv_kernel, network.config.conv_stride, strict=True
        ):
            self._shortest += (kernel - 1) * self.hop
            self.hop *= stride

    def inputs(self, piece: torch.Tensor) -> torch.Tensor:
        if piece.shape[1] < self._shortest:
            raise HeschlError(
                f"This encoder needs sounds of at least {self._shortest / self.sample_rate:g} s, "
                f"and one lasts {piece.shape[1] / self.sample_rate:g} s. Lengthen it with silence."
            )
        return super().inputs(piece)

    def frames(self, state: torch.Tensor, samples: int) -> torch.Tensor:
        return state


class WhisperEncoder(Encoder):
    """Whisper's encoder, which pads every sound to 30 s."""

    _output_stride = 0  # its last hidden state follows the norm, and a trial would cost seconds

    def __init__(self, network: Any, extractor: Any, card: ModelCard) -> None:
        super().__init__(network.encoder, extractor, card)
        self.hop = 2 * extractor.hop_length
        self.window = extractor.n_samples

    def frames(self, state: torch.Tensor, samples: int) -> torch.Tensor:
        return state[:, : math.ceil(samples / self.hop)]


class AstEncoder(Encoder):
    """The Audio Spectrogram Transformer. A unit is one feature of one row of patches."""

    _SPECTRUM_WINDOW, _SPECTRUM_HOP = 400, 160  # samples; its feature extractor fixes them
    _SPECIAL_TOKENS = 2

    def __init__(self, network: Any, extractor: Any, card: ModelCard) -> None:
        super().__init__(network, extractor, card)
        self.hop = network.config.time_stride * self._SPECTRUM_HOP
        self.window = self._SPECTRUM_WINDOW + (extractor.max_length - 1) * self._SPECTRUM_HOP

    def inputs(self, piece: torch.Tensor) -> torch.Tensor:
        shortfall = max(0, self._SPECTRUM_WINDOW - piece.shape[1])
        return super().inputs(torch.nn.functional.pad(piece, (0, shortfall)))

    def frames(self, state: torch.Tensor, samples: int) -> torch.Tensor:
        config = self.network.config
        rows = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
        spectra = 1 + max(0, samples - self._SPECTRUM_WINDOW) // self._SPECTRUM_HOP
        patches: torch.Tensor = state[:, self._SPECIAL_TOKENS :].unflatten(1, (rows, -1))
        return patches[:, :, : math.ceil(spectra / config.time_stride)].transpose(1, 2).flatten(2)
