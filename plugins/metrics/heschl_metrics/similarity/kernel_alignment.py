"""Linear CKA and the RV coefficients.

Each is <K, L> / sqrt(<K, K> <L, L>) for the Gram matrices K = XX' and L = YY' of column-centred
data. They differ only in the inner product, and each inner product needs only tr(KL) and the
two diagonals. Since tr(KL) = |X'Y|^2, tall data can be streamed, and K need never be formed.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from heschl import SimilarityMetric
from heschl.compute import float64_device, full_precision
from heschl_metrics.inputs.arrays import centred, require_finite, require_same_rows, to_float64
from heschl_metrics.inputs.pairing import paired

_CHUNK_ELEMENTS = 2**23
_MOST_ROWS_KEPT = 2_560  # for the Gram matrices that `represent` keeps
_ROUNDING = 1e-9  # of tr(KK): less than this is what cancellation leaves of nothing


@dataclass(frozen=True)
class _Products:
    """tr(KL), diag(K) . diag(L), and tr(K) tr(L)."""

    trace: float
    diagonals: float
    traces: float

    @classmethod
    def of(cls, trace: torch.Tensor, a: torch.Tensor, b: torch.Tensor) -> "_Products":
        return cls(*torch.stack([trace, a @ b, a.sum() * b.sum()]).tolist())


@dataclass(frozen=True)
class _Gram:
    """A Gram matrix, with its products with itself."""

    matrix: torch.Tensor
    own: _Products


class _Alignment(SimilarityMetric):
    fewest_observations = 2

    @abstractmethod
    def inner(self, products: _Products, observations: int) -> float:
        """<K, L>, up to a factor that depends on the number of observations alone."""

    def __call__(self, x: ArrayLike, y: ArrayLike) -> float:
        a, b = paired(x, y)
        require_same_rows(a, b, self.fewest_observations)
        (rows, p), q = a.shape, b.shape[1]
        if 2 * rows**2 <= p * p + p * q + q * q:
            return self.compare(self._gram(a), self._gram(b))
        return self._ratio(*self._streamed(a, b), rows)

    def represent(self, x: NDArray[np.floating]) -> Any:
        return self._gram(x) if self.fewest_observations <= len(x) <= _MOST_ROWS_KEPT else x

    def compare(self, a: Any, b: Any) -> float:
        if not isinstance(a, _Gram):
            return self(a, b)
        return self._ratio(_gram_products(a.matrix, b.matrix), a.own, b.own, len(a.matrix))

    def _ratio(self, cross: _Products, a: _Products, b: _Products, rows: int) -> float:
        norms = [self.inner(own, rows) for own in (a, b)]
        if any(norm <= _ROUNDING * own.trace for norm, own in zip(norms, (a, b), strict=True)):
            return 0.0
        return self.inner(cross, rows) / math.sqrt(norms[0]) / math.sqrt(norms[1])

    def _gram(self, x: NDArray[Any]) -> _Gram:
        device = float64_device(self.device)
        matrix = torch.zeros(len(x), len(x), dtype=torch.float64, device=device)
        for columns in _chunks(x.shape[1], len(x)):
            require_finite(x[:, columns], "the arrays")
            block = centred(to_float64(x[:, columns], device))
            matrix.addmm_(block, block.T)
        return _Gram(matrix, _gram_products(matrix, matrix))

    def _streamed(self, x: NDArray[Any], y: NDArray[Any]) -> tuple[_Products, _Products, _Products]:
        """Multiply chunks of rows in float32, and add the products up in float64."""
        wide = float64_device(self.device)
        chunks = list(_chunks(len(x), x.shape[1] + y.shape[1]))
        pairs = ((0, 1), (0, 0), (1, 1))
        sums: list[Any] = [0, 0, 0]
        diagonals = torch.empty(2, len(x), dtype=torch.float64, device=wide)
        streams = (_scaled_rows(values, chunks, wide) for values in (x, y))
        with full_precision(self.device):
            for rows, *blocks in zip(chunks, *streams, strict=True):
                for diagonal, block in zip(diagonals, blocks, strict=True):
                    diagonal[rows] = torch.linalg.vector_norm(block, dim=1).square()
                narrow = [block.float().to(self.device) for block in blocks]
                for index, (a, b) in enumerate(pairs):
                    sums[index] += (narrow[a].T @ narrow[b]).to(wide).double()
        cross, own_x, own_y = (
            _Products.of(total.square_().sum(), diagonals[a], diagonals[b])
            for total, (a, b) in zip(sums, pairs, strict=True)
        )
        return cross, own_x, own_y


class Rv(_Alignment):
    """The RV coefficient, which is also linear CKA with the biased estimator."""

    def inner(self, products: _Products, observations: int) -> float:
        return products.trace


class Rv2(_Alignment):
    """The modified RV coefficient, which leaves out the diagonals."""

    def inner(self, products: _Products, observations: int) -> float:
        return products.trace - products.diagonals


class UnbiasedCka(_Alignment):
    """Linear CKA with the unbiased estimator of HSIC (Song et al., 2012)."""

    fewest_observations = 4

    def inner(self, products: _Products, observations: int) -> float:
        n = observations
        return (
            products.trace
            - n / (n - 2) * products.diagonals
            + products.traces / ((n - 1) * (n - 2))
        )


def _gram_products(a: torch.Tensor, b: torch.Tensor) -> _Products:
    return _Products.of(a.flatten() @ b.flatten(), a.diagonal(), b.diagonal())


def _chunks(length: int, breadth: int) -> Iterator[slice]:
    step = max(1, _CHUNK_ELEMENTS // breadth)
    return (slice(start, start + step) for start in range(0, length, step))


def _scaled_rows(
    values: NDArray[Any], chunks: list[slice], device: torch.device
) -> Iterator[torch.Tensor]:
    """Chunks of centred rows, scaled so that float32 neither overflows nor underflows."""
    origin = to_float64(values[:1], device)  # a constant column is then exactly 0
    total, largest = torch.zeros_like(origin), 0.0
    for rows in chunks:
        require_finite(values[rows], "the arrays")
        block = to_float64(values[rows], device).sub_(origin)
        total += block.sum(dim=0)
        largest = max(largest, float(block.abs_().max()))
    mean = origin + total / len(values)
    for rows in chunks:
        yield to_float64(values[rows], device).sub_(mean).div_(largest or 1)
