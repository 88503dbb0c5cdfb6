"""Picking one tensor out of whatever a module or function returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from heschl.errors import HeschlError
from heschl.wrapping.layer import Layer

Emit = Callable[[Layer, torch.Tensor, torch.Tensor | None], None]
"""Receives a layer's output, and the centres of its frames if it states them."""


def emit_output(output: Any, layer: Layer, emit: Emit) -> None:
    """Emit the layer's tensor, if the output has one, with any times that it declares."""
    if (tensor := _pick_tensor(output, layer)) is None:
        return
    times = (
        None if layer.times is None else _pick_tensor(output, replace(layer, output=layer.times))
    )
    emit(layer, tensor, None if times is None else times.reshape(-1, times.shape[-1])[0])


def _pick_tensor(output: Any, layer: Layer) -> torch.Tensor | None:
    """Follow the layer's `output`, then take the first tensor. None if there is none."""
    for step in layer.path:
        try:
            # An index into a tensor would pick a sound from the batch.
            output = (output if isinstance(output, Mapping | Sequence) else ())[step]  # type: ignore[index]
        except (IndexError, KeyError, TypeError) as error:
            raise HeschlError(
                f"The output of the layer {layer.name!r}, a {type(output).__name__}, has no item "
                f"{step!r}. Mend `output=` in its heschl.Layer."
            ) from error
    tensor = _first_tensor(output)
    if tensor is not None and tensor.is_complex():
        raise HeschlError(
            f"The layer {layer.label!r} gives complex numbers. Score a layer after its magnitude."
        )
    return tensor


def _first_tensor(output: Any) -> torch.Tensor | None:
    if isinstance(output, torch.Tensor):
        return output
    if hasattr(output, "__array__"):  # numpy, JAX or TensorFlow
        return torch.from_numpy(np.array(output))
    if isinstance(output, Mapping):
        output = list(output.values())
    if isinstance(output, tuple | list):
        return next((found for item in output if (found := _first_tensor(item)) is not None), None)
    return None
