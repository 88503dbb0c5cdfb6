"""Untrained controls."""

from heschl.contracts.model import Model


def permuted(model: Model, seed: int) -> Model:
    """The model with each weight tensor shuffled: the same weights' statistics, and no training."""
    return model.permuted(seed)
