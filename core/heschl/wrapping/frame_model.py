"""The base of the Models that compute frames in torch and leave the pooling to Heschl."""

from abc import abstractmethod

import numpy as np
import torch

from heschl.contracts.model import MEAN, Activations, Model, Pooling, Waves
from heschl.devices import full_precision
from heschl.wrapping.pooling import Pooler


class FrameModel(Model):
    """A Model that need only hand each layer's frames to a `Pooler`."""

    sample_rate: int
    device = torch.device("cpu")

    @abstractmethod
    def run(self, waves: torch.Tensor, pooler: Pooler) -> None:
        """Run `(sound, sample)` waves, which are on the CPU, and add every layer to the pooler."""

    def to(self, device: torch.device) -> None:
        self.device = device

    def extract(self, waves: Waves, pooling: Pooling = MEAN) -> Activations:
        return self.extract_all(waves, pooling)[pooling]

    def extract_all(self, waves: Waves, pooling: Pooling) -> dict[Pooling, Activations]:
        batch = torch.from_numpy(np.array(waves, np.float32, ndmin=2))
        pooler = Pooler(pooling, batch.shape[1] / self.sample_rate)
        with torch.inference_mode(), full_precision(self.device):
            self.run(batch, pooler)
        return pooler.pooled()
