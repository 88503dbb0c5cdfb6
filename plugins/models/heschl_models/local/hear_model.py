"""A loaded HEAR model, as a Model with the layers `timestamp` and `scene`."""

import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import torch
from torch import nn

from heschl import FunctionModel, Layer, Model, TorchModel

# The API fixes the axes. It does not say that either embedding is deeper than the other.
_LAYERS = (
    Layer("timestamp", time_axis=1, times=1, depth=0),
    Layer("scene", time_axis=None, depth=0),
)


def wrap_hear(module: ModuleType, model: Any) -> Model:
    """The API allows models in torch and in TensorFlow, each given its own kind of tensor."""
    embedder = _Embedder(module, model)
    tensorflow = sys.modules.get("tensorflow")
    if tensorflow is None or isinstance(model, nn.Module):
        return TorchModel(embedder, model.sample_rate, _LAYERS)
    convert = tensorflow.convert_to_tensor
    return FunctionModel(lambda waves: embedder(convert(waves)), model.sample_rate, _LAYERS)


class _Embedder(nn.Module):
    def __init__(self, module: ModuleType, model: Any) -> None:
        super().__init__()
        self.model = model
        self.timestamp, self.scene = nn.Identity(), nn.Identity()  # somewhere to hang the hooks
        self._over_time: Callable[..., Any] = module.get_timestamp_embeddings
        self._overall: Callable[..., Any] = module.get_scene_embeddings

    def forward(self, audio: torch.Tensor) -> dict[str, Any]:
        embeddings, milliseconds = self._over_time(audio, self.model)
        return {
            "timestamp": self.timestamp((embeddings, milliseconds / 1_000)),
            "scene": self.scene(self._overall(audio, self.model)),
        }
