"""Ridge for rows that are not independent, such as the moments of a sound or the scans of a run.

Leaving one such row out would leave its neighbours in, so whole folds are left out instead.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from heschl.compute import float64_device, matrix_product
from heschl_metrics.inputs.arrays import convert, decomposed, gram_of
from heschl_metrics.inputs.blocks import blocks_of
from heschl_metrics.inputs.resident import resident
from heschl_metrics.ridge.spectrum import PENALTIES

_TARGETS_A_CHUNK = 256
_LEAST_SHARE_FOR_FLOAT32 = 1e-5  # the least eigenvalue, of the greatest: 100 times its rounding
_SPARE_DIRECTIONS, _POWER_STEPS = 28, 2


@dataclass(frozen=True)
class FoldedFit:
    """Each target at the penalty with the least error on the folds left out."""

    weights: torch.Tensor
    """`(feature, target)`."""
    error: torch.Tensor
    """As a share of the target's variance."""
    penalty: torch.Tensor
    """An index into `PENALTIES`."""


def fit_by_folds(x: torch.Tensor, y: torch.Tensor, folds: NDArray[np.intp]) -> FoldedFit:
    """From centred float32 `(row, feature)` and `(row, target)`, and each row's fold."""
    wide = float64_device(x.device)
    rows = [resident(np.flatnonzero(folds == fold), x) for fold in np.unique(folds)]
    parts = [(x[own], y[own]) for own in rows]
    grams = [gram_of(own_x.T).to(wide) for own_x, _ in parts]
    crosses = [matrix_product(own_x.T, own_y).to(wide) for own_x, own_y in parts]
    gram, cross = (_sum_in_float64(own) for own in (grams, crosses))
    variance = gram.trace() / (len(x) - 1)
    penalties = resident(PENALTIES, gram) * variance.where(variance > 0, 1)
    rounded = convert(penalties, x)
    errors = y.new_zeros(len(PENALTIES), y.shape[1])
    whole_values, whole_vectors = torch.linalg.eigh(gram)
    # Float32 decomposes twice as fast, but it would misjudge small penalties on small eigenvalues.
    is_benign = whole_values[0] > _LEAST_SHARE_FOR_FLOAT32 * whole_values[-1]
    precision = torch.float32 if is_benign else torch.float64
    spectra = decomposed([(gram - own).to(precision) for own in grams])
    for (left_x, left_y), spectrum, own_cross in zip(parts, spectra, crosses, strict=True):
        values, vectors = (convert(own, x) for own in spectrum)
        inverse = 1 / (values.clamp_min(0)[:, None] + rounded)
        along, rotated = vectors.T @ convert(cross - own_cross, x), matrix_product(left_x, vectors)
        for chunk in blocks_of(y.shape[1], _TARGETS_A_CHUNK):
            weights = inverse[:, :, None] * along[:, None, chunk]
            predicted = matrix_product(rotated, weights.flatten(1)).unflatten(1, weights.shape[1:])
            errors[:, chunk] += predicted.sub_(left_y[:, None, chunk]).square_().sum(dim=0)
    least, best = errors.min(dim=0)
    divisors = whole_values.clamp_min(0)[:, None] + penalties[best.to(wide)]
    weights = convert(whole_vectors @ (whole_vectors.T @ cross / divisors), x)
    total = y.square().sum(dim=0)
    return FoldedFit(weights, torch.where(total > 0, least / total, 1), best)


def principal_axes(x: torch.Tensor, most: int) -> torch.Tensor:
    """`(unit, axis)`: up to `most` orthonormal directions that hold most of centred x's variance.

    They are found by subspace iteration (Halko et al., 2011), from the same start on any device.
    """
    if x.shape[1] <= most:
        return torch.eye(x.shape[1], device=x.device)
    size = (len(x), min(most + _SPARE_DIRECTIONS, *x.shape))
    scores = torch.randn(size, generator=torch.Generator().manual_seed(0)).to(x.device)
    for _ in range(1 + _POWER_STEPS):
        axes = torch.linalg.qr(matrix_product(scores.T, x).T.to(float64_device(x.device))).Q.to(
            x.device
        )
        scores = matrix_product(x, axes)
    rotation = torch.linalg.eigh((scores.T @ scores).to(float64_device(x.device)).double())[1]
    return torch.as_tensor(axes @ convert(rotation[:, -most:], x))


def _sum_in_float64(parts: list[torch.Tensor]) -> torch.Tensor:
    total = torch.zeros_like(parts[0], dtype=torch.float64)
    for part in parts:
        total += part
    return total
