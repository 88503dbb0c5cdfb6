"""Every penalty's mean squared leave-one-out error, in two ways that agree to float32's rounding.

Both take z = U'y, and the part of y that U leaves. With a shrinkage s and weights w for each
penalty, the errors are the squared norms of w (U (s z) + outside).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from heschl.compute import matrix_product

_BLOCK_ELEMENTS = {"cpu": 2**19, "cuda": 2**27, "mps": 2**23}  # on a CPU, about its cache
_TERM_ELEMENTS = {"cpu": 2**20, "cuda": 2**27, "mps": 2**24}
_FEWEST_TARGETS_A_BLOCK = 256
_OPERATOR_ELEMENTS = 2**22
_TARGETS_A_RANK_FOR_QR = 50  # with fewer, factoring costs more than it saves
_NARROWEST_BAND = 48
_ROUNDING = 1e-6
_COLUMNS_A_TERM = 96  # mixing one more term costs about as much as so many columns


@dataclass(frozen=True)
class Stacked:
    """For a small basis: one product serves several penalties, whose operators are stacked."""

    bands: list[torch.Tensor]
    """Each is `(penalty, row, column)`, and acts on as many of z's last columns."""
    weights: torch.Tensor

    def errors(self, z: torch.Tensor, outside: torch.Tensor | None) -> torch.Tensor:
        """`(target, penalty)`."""
        errors = z.new_zeros(len(z), len(self.weights))
        for band in self.bands:
            stacked, own = band.flatten(0, 1), z[:, z.shape[1] - band.shape[2] :].contiguous()
            size = max(_FEWEST_TARGETS_A_BLOCK, _BLOCK_ELEMENTS[z.device.type] // len(stacked))
            for targets in (slice(start, start + size) for start in range(0, len(z), size)):
                residuals = matrix_product(own[targets], stacked.T).unflatten(1, band.shape[:2])
                if outside is not None:
                    residuals.addcmul_(outside[targets, None, :], self.weights)
                norms = torch.linalg.vector_norm(residuals, dim=2)
                errors[targets].addcmul_(norms, norms)
        return errors


def stacked(
    basis: torch.Tensor, shrinkage: torch.Tensor, weights: torch.Tensor, targets: int
) -> Iterator[Stacked]:
    """A few penalties at a time. Give `targets` as 0 unless the basis leaves nothing outside."""
    rank = basis.shape[1]
    step = max(1, _OPERATOR_ELEMENTS // max(1, basis.numel()))
    for own_weights, own in zip(weights.split(step), shrinkage.split(step), strict=True):
        whole = own_weights[:, :, None] * basis * own[:, None, :]
        if not (whole.is_cpu and targets >= _TARGETS_A_RANK_FOR_QR * rank > 0):
            yield Stacked([whole], own_weights)
            continue
        # A triangular factor gives the same norms, and its zeros need not be multiplied.
        upper, band = torch.linalg.qr(whole, mode="r").R, max(_NARROWEST_BAND, -(-rank // 4))
        starts = range(0, rank, band)
        yield Stacked(
            [upper[:, first : first + band, first:].contiguous() for first in starts], own_weights
        )


class Mixed:
    """For a large basis: about six products serve all the penalties.

    Over a range of similar eigenvalues, each penalty's shrinkage is a mixture of the same few
    curves. So U multiplies z once for each curve, and a penalty's residual mixes those terms.
    """

    def __init__(self, basis: torch.Tensor, shrinkage: torch.Tensor, weights: torch.Tensor) -> None:
        """The shrinkage is in float64."""
        ranges = _ranges(shrinkage.numpy(force=True))
        self._widths = [curves.shape[1] for _, curves in ranges]
        self._curves = [basis.new_tensor(curves) for _, curves in ranges]
        self._bases = basis.split(self._widths, dim=1)
        for_outside = np.ones((len(shrinkage), 1))
        self._mixture = basis.new_tensor(np.hstack([*(own for own, _ in ranges), for_outside]))
        self._weights = weights

    def errors(self, z: torch.Tensor, outside: torch.Tensor | None) -> torch.Tensor:
        """`(target, penalty)`."""
        errors = z.new_zeros(len(self._mixture), len(z))
        size = min(len(z), _FEWEST_TARGETS_A_BLOCK) if z.is_cpu else len(z)
        step = max(1, _TERM_ELEMENTS[z.device.type] // (size * self._mixture.shape[1]))
        for targets in (slice(start, start + size) for start in range(0, len(z), size)):
            parts = z[targets].split(self._widths, dim=1)
            shrunk = [
                (curves[:, None] * part).flatten(0, 1)
                for curves, part in zip(self._curves, parts, strict=True)
            ]
            for rows in (
                slice(start, start + step) for start in range(0, len(self._bases[0]), step)
            ):
                terms = [
                    matrix_product(own, basis[rows].T)
                    for own, basis in zip(shrunk, self._bases, strict=True)
                ]
                every = torch.cat(terms if outside is None else [*terms, outside[targets, rows]])
                every = every.view(-1, len(parts[0]) * every.shape[1])
                residuals = (self._mixture[:, : len(every)] @ every).unflatten(
                    1, (len(parts[0]), -1)
                )
                norms = torch.linalg.vector_norm(
                    residuals.mul_(self._weights[:, None, rows]), dim=2
                )
                errors[:, targets].addcmul_(norms, norms)
        return errors.T


_Range = tuple[NDArray[np.float64], NDArray[np.float64]]


def _ranges(shrinkage: NDArray[np.float64]) -> list[_Range]:
    """Each range's `(penalty, curve)` mixture and its curves. A range is halved while that pays."""
    largest = shrinkage.max(axis=1, keepdims=True)
    mixture, sizes, curves = np.linalg.svd(shrinkage / largest, full_matrices=False)
    kept = sizes > _ROUNDING * sizes[0]
    whole = [((mixture * sizes * largest)[:, kept], curves[kept])]
    if shrinkage.shape[1] < _COLUMNS_A_TERM:
        return whole
    halves = [own for half in np.array_split(shrinkage, 2, axis=1) for own in _ranges(half)]
    return min(whole, halves, key=_cost)


def _cost(ranges: list[_Range]) -> int:
    return sum(curves.size + len(curves) * _COLUMNS_A_TERM for _, curves in ranges)
