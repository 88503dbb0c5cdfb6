"""Counting and shuffling a network's weights."""

import copy
from typing import TypeVar

import torch
from torch import nn

from heschl.errors import HeschlError

Network = TypeVar("Network", bound=nn.Module)


def count_parameters(network: nn.Module) -> int:
    """The number of weights, with shared ones counted once."""
    return sum(weights.numel() for weights in network.parameters())


def shuffled_copy(network: Network, seed: int) -> Network:
    """A copy with the values of each parameter in random order.

    Buffers stay as they are, since they hold fixed things such as filter banks.
    """
    if not count_parameters(network):
        raise HeschlError("This model has no weights to shuffle, so it has no permuted control.")
    # The older weight_norm leaves computed tensors on its modules, which deepcopy refuses.
    computed = {
        id(value): value.detach().clone()
        for module in network.modules()
        for value in vars(module).values()
        if isinstance(value, torch.Tensor) and not value.is_leaf
    }
    shuffled = copy.deepcopy(network, computed)
    generator = torch.Generator().manual_seed(seed)  # on the CPU, so all devices shuffle alike
    with torch.no_grad():
        for weights in shuffled.parameters():
            order = torch.randperm(weights.numel(), generator=generator).to(weights.device)
            weights.copy_(weights.flatten()[order].view(weights.shape))
    return shuffled
