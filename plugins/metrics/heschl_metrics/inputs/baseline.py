"""What a regression gets for free: the mean, or each category's own mean."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from heschl_metrics.inputs.arrays import convert
from heschl_metrics.inputs.resident import resident


@dataclass(frozen=True)
class Baseline:
    """The unpenalised part of a fit. With one category, it is the intercept."""

    train: torch.Tensor
    """`(train, category)`: 1 where a training row is in a category."""
    test: torch.Tensor
    """`(test, category)`. A category that training lacks takes the mean of all training rows."""

    @classmethod
    def of(cls, train: NDArray[np.intp], test: NDArray[np.intp], like: torch.Tensor) -> "Baseline":
        """From each row's category number."""
        seen, counts = np.unique(train, return_counts=True)
        in_test = (test[:, None] == seen).astype(float)
        in_test[~in_test.any(axis=1)] = counts / len(train)
        return cls(resident((train[:, None] == seen).astype(float), like), resident(in_test, like))

    @property
    def freedom(self) -> int:
        """The degrees of freedom that it leaves in the training rows."""
        return self.train.shape[0] - self.train.shape[1]

    @property
    def averager(self) -> torch.Tensor:
        """`(category, train)`: gives each category's training mean."""
        return (self.train / self.train.sum(dim=0)).T

    @property
    def leverage(self) -> torch.Tensor:
        """Each training row's weight in its own category's mean."""
        return self.averager.sum(dim=0)

    def like(self, other: torch.Tensor) -> "Baseline":
        """The same, in another tensor's precision and on its device."""
        return Baseline(convert(self.train, other), convert(self.test, other))

    def removed(self, train: torch.Tensor, test: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Training and test rows, less the training means."""
        means = self.averager @ train
        return train - self.train @ means, test - self.test @ means

    def removed_from_columns(self, gram: torch.Tensor) -> torch.Tensor:
        """A `(row, train)` matrix of inner products, as if the training rows had lost theirs."""
        return gram - (gram @ self.averager.T) @ self.train.T
