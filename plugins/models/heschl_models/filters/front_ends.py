"""Spectrograms, as models of one layer."""

from abc import abstractmethod

import torch

from heschl import Description, LayerInfo
from heschl.audio import COCHLEAR_FRAME_RATE, MEL_FRAME_RATE, SAMPLE_RATE, cochleagram, log_mel
from heschl.wrapping import FrameModel, Pooler


class _FrontEnd(FrameModel):
    layer: LayerInfo

    @abstractmethod
    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        """Map `(sound, sample)` to `(sound, channel, frame)`."""

    def describe(self) -> Description:
        return Description(sample_rate=self.sample_rate, layers=(self.layer,))

    def run(self, waves: torch.Tensor, pooler: Pooler) -> None:
        frames = self.transform(waves.to(self.device)).mT
        pooler.add_frames(self.layer.name, frames, waves.shape[1] / self.sample_rate)


class Mel(_FrontEnd):
    """A log mel spectrogram."""

    sample_rate = SAMPLE_RATE
    layer = LayerInfo(name="mel", depth=0, frame_rate=MEL_FRAME_RATE)

    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        return log_mel(waves)


class Cochleagram(_FrontEnd):
    """Kell's cochleagram."""

    sample_rate = SAMPLE_RATE
    layer = LayerInfo(name="cochleagram", depth=0, frame_rate=COCHLEAR_FRAME_RATE)

    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        return cochleagram(waves)
