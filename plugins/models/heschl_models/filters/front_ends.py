"""Spectrograms, as models of one layer."""

from abc import abstractmethod

import torch

from heschl import Description, LayerInfo
from heschl.audio import COCHLEAR_FRAME_RATE, MEL_FRAME_RATE, SAMPLE_RATE, cochleagram, log_mel
from heschl.wrapping import FrameModel, Pooler
from heschl_models.filters.pieces import pieces_of

_MARGIN_SECONDS = 2


class _FrontEnd(FrameModel):
    sample_rate = SAMPLE_RATE
    name: str
    frame_rate: int

    @abstractmethod
    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        """Map `(sound, sample)` to `(sound, channel, frame)`."""

    def describe(self) -> Description:
        layer = LayerInfo(name=self.name, depth=0, frame_rate=self.frame_rate)
        return Description(sample_rate=self.sample_rate, layers=(layer,))

    def run(self, waves: torch.Tensor, pooler: Pooler) -> None:
        for piece in pieces_of(waves, self.frame_rate, _MARGIN_SECONDS):
            frames = self.transform(piece.waves.to(self.device))[..., piece.frames]
            pooler.add_frames(self.name, frames.mT, piece.seconds)


class Mel(_FrontEnd):
    """A log mel spectrogram."""

    name, frame_rate = "mel", MEL_FRAME_RATE

    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        return log_mel(waves)


class Cochleagram(_FrontEnd):
    """Kell's cochleagram."""

    name, frame_rate = "cochleagram", COCHLEAR_FRAME_RATE

    def transform(self, waves: torch.Tensor) -> torch.Tensor:
        return cochleagram(waves)
