"""Picking one tensor out of whatever a module or function returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from heschl.errors import HeschlError
from heschl.wrapping.layer import Layer


def pick_tensor(output: Any, layer: Layer) -> torch.Tensor | None:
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
