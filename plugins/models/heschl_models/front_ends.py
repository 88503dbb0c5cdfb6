"""Spectrograms, as models of one layer."""

from abc import abstractmethod

import torch

from heschl.audio import cochlea, mel
from heschl.contracts.model import Description, LayerInfo
from heschl.wrapping.frame_model import FrameModel
from heschl.wrapping.pooling import Pooler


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

    sample_rate = mel.SAMPLE_RATE
    layer = LayerInfo(name="mel", depth=0, frame_rate=mel.FRAME_RATE)

    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        return mel.log_mel(waves)


class Cochleagram(_FrontEnd):
    """Kell's cochleagram."""

    sample_rate = cochlea.SAMPLE_RATE
    layer = LayerInfo(name="cochleagram", depth=0, frame_rate=cochlea.FRAME_RATE)

    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        return cochlea.cochleagram(waves)
