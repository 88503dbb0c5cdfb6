"""Any PyTorch network, as a Model."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from heschl.compute.devices import is_out_of_memory
from heschl.contracts.cards import ModelCard
from heschl.contracts.model import Description
from heschl.errors import HeschlError, did_you_mean, some_of
from heschl.fingerprints.state import digest_state
from heschl.wrapping.layers import Emit, Layer, emit_output
from heschl.wrapping.surveyed_model import SurveyedModel
from heschl.wrapping.weights import count_parameters, shuffled_weights

_CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict)
_PASS_THROUGH = (
    nn.Identity, nn.Flatten, nn.Unflatten, nn.Dropout, nn.Dropout1d, nn.Dropout2d, nn.AlphaDropout,
)  # fmt: skip


class TorchModel(SurveyedModel):
    """Wraps a network that takes `(batch, samples)`, or whatever `preprocess` makes of that.

    Args:
        network: It is run in eval and inference mode; its training flags are then put back.
        sample_rate: The rate that it expects, in Hz.
        layers: Submodules to score, by dotted name or as `Layer`s. By default the network's
            children, with containers opened up. A module that is called twice gives two layers.
        preprocess: A front end, such as a spectrogram. A module, or a method of one, runs on
            the network's device. A function gets sounds on the CPU, unless it needs them on the
            device. A tuple or dict that it returns is unpacked as arguments.
        input_seconds: For a network of fixed length. A shorter sound is padded with silence, a
            longer one is cut into windows, and frames that cover only padding are dropped.
        card: A `ModelCard`, or a dict of its fields.
    """

    def __init__(
        self,
        network: nn.Module,
        sample_rate: int,
        layers: Sequence[str | Layer] | None = None,
        *,
        preprocess: Callable[[torch.Tensor], Any] | None = None,
        input_seconds: float | None = None,
        card: ModelCard | Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(sample_rate, layers, input_seconds, card)
        if not isinstance(network, nn.Module):
            raise HeschlError(
                f"TorchModel takes a torch.nn.Module, not a {type(network).__name__}. "
                "For a function, use heschl.FunctionModel."
            )
        self._network = network
        self._preprocess = preprocess
        self._shuffled: list[torch.Tensor] = []
        self._layers = self.declared or list(map(Layer, _default_layers(network))) or [Layer("")]
        modules = dict(network.named_modules(remove_duplicate=False))
        for layer in self._layers:
            if layer.name not in modules:
                raise HeschlError(
                    f"The network has no submodule {layer.name!r}."
                    f"{did_you_mean(layer.name, filter(None, modules))} "
                    f"It has: {some_of(filter(None, modules), 20) or 'none'}."
                )
        self.device = next(self._parts().parameters(), torch.empty(0)).device

    def describe(self) -> Description:
        description = super().describe()
        parameters = count_parameters(self._parts())
        card = self.card.model_copy(update={"parameters": self.card.parameters or parameters})
        return description.model_copy(update={"card": card, "permutable": parameters > 0})

    @property
    def label(self) -> str:
        return type(self._network).__name__

    def to(self, device: torch.device) -> None:
        super().to(device)
        self._parts().to(device)
        self._shuffled = [values.to(device) for values in self._shuffled]

    def state(self) -> dict[str, str]:
        return digest_state(
            {
                "wrapper": type(self),
                "weights": dict(self._parts().named_parameters()),
                "shuffled": self._shuffled,
                "network": self._network,
                "preprocess": self._preprocess,
                "layers": repr(self._layers),
            }
        )

    def permuted(self, seed: int) -> TorchModel:
        self.describe()  # lazy modules have no weights until they have run
        control = copy.copy(self)
        control._shuffled = shuffled_weights(self._parts(), seed)
        return control

    def forward(self, waves: torch.Tensor, emit: Emit) -> None:
        parts = self._parts()
        with ExitStack() as undo:
            for module in parts.modules():
                undo.callback(setattr, module, "training", module.training)
            parts.eval()
            # A control borrows the network, since a front end may reach it by a way of its own.
            for weights, values in zip(parts.parameters(), self._shuffled, strict=False):
                undo.callback(setattr, weights, "data", weights.data)
                weights.data = values
            hooked = self._hooked()
            own = hooked.pop(self._network, [])  # TorchScript allows no hook, and this needs none
            for module, layers in hooked.items():
                undo.callback(module.register_forward_hook(_hook(layers, emit)).remove)
            _hook(own, emit)(self._network, None, self._call(waves))

    def _call(self, waves: torch.Tensor) -> Any:
        inputs = self._preprocessed(waves)
        prepare = partial(self._as_input, module=self._network)
        if isinstance(inputs, Mapping):
            return self._network(**{name: prepare(value) for name, value in inputs.items()})
        return self._network(*map(prepare, inputs if isinstance(inputs, tuple) else (inputs,)))

    def _preprocessed(self, waves: torch.Tensor) -> Any:
        if self._preprocess is None:
            return waves
        owner = self._front_end()
        moved = partial(self._as_input, waves, self._network if owner is None else owner)
        if owner is self._preprocess:
            return owner(moved())
        # Nothing shows whether a function uses the network's weights, or numpy.
        first, second = (moved, waves.cpu) if owner is not None else (waves.cpu, moved)
        try:
            return self._preprocess(first())
        except (RuntimeError, TypeError) as error:
            if self.device.type == "cpu" or is_out_of_memory(error):
                raise
            return self._preprocess(second())

    def _front_end(self) -> nn.Module | None:
        """The module that `preprocess` is, or is a method of."""
        owner = getattr(self._preprocess, "__self__", self._preprocess)
        return owner if isinstance(owner, nn.Module) else None

    def _parts(self) -> nn.ModuleList:
        return nn.ModuleList(
            part for part in (self._network, self._front_end()) if part is not None
        )

    def _hooked(self) -> dict[nn.Module, list[Layer]]:
        """Each module's layers. One that goes by several names answers to the first."""
        hooked: dict[nn.Module, list[Layer]] = {}
        modules = dict(self._network.named_modules(remove_duplicate=False))
        for layer in self._layers:
            layers = hooked.setdefault(modules[layer.name], [])
            if self.declared or not layers:
                layers.append(layer)
        return hooked

    def _as_input(self, value: Any, module: nn.Module) -> Any:
        """Move a tensor or array to the device, in the precision of the module's weights."""
        if not isinstance(value, torch.Tensor | np.ndarray):
            return value
        tensor = torch.as_tensor(value)
        if tensor.is_floating_point():
            weights = next(module.parameters(), torch.empty(0))
            tensor = tensor.to(weights.dtype if weights.is_floating_point() else torch.float32)
        return tensor.to(self.device)


def _hook(layers: list[Layer], emit: Emit) -> Callable[..., None]:
    """A hook that pools at once, before an in-place operation can overwrite the output."""

    def hook(_module: nn.Module, _inputs: Any, output: Any) -> None:
        for layer in layers:
            emit_output(output, layer, emit)

    return hook


def _default_layers(module: nn.Module, prefix: str = "") -> Iterator[str]:
    for name, child in module.named_children():
        if isinstance(child, torch.jit.ScriptModule):
            continue
        is_stack = any(isinstance(part, nn.ModuleList) for part in child.children())
        if isinstance(child, _CONTAINERS) or is_stack:
            yield from _default_layers(child, f"{prefix}{name}.")
        elif not isinstance(child, _PASS_THROUGH):
            yield prefix + name
