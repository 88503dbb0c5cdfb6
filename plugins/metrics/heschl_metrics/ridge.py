"""Ridge regression with a penalty for each target, chosen by exact leave-one-out error.

With X X' = U diag(l) U', a centred target y, z = U'y and a penalty a:

    prediction          = X_test X' U (z / (l + a))
    residual            = U (z a / (l + a)) + (y - U z)
    leave-one-out error = residual / (1 - leverage)

The last term of the residual is the part of y that the features don't span.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from heschl.devices import choose_device, full_precision
from heschl.errors import HeschlError
from heschl_metrics.arrays import as_matrix, require_finite, require_same_rows
from heschl_metrics.baseline import convert
from heschl_metrics.spectrum import PENALTIES, Features, Spectrum

_BLOCK_ELEMENTS = {"cpu": 2**19, "cuda": 2**27, "mps": 2**23}  # on a CPU, about its cache
_FEWEST_TARGETS_A_BLOCK = 256
_OPERATOR_ELEMENTS = 2**22
_TARGETS_A_RANK_FOR_QR = 50  # with fewer, factoring costs more than it saves
_CHUNK_ELEMENTS = 2**20


@dataclass(frozen=True)
class Choice:
    """Each target's best penalty."""

    penalty: torch.Tensor
    """An index into `PENALTIES`."""
    error: torch.Tensor
    """The mean squared leave-one-out error at that penalty."""


class Ridge:
    """The float32 operators of one training set, for any number of centred `(train, target)` y."""

    def __init__(self, spectrum: Spectrum, device: torch.device) -> None:
        like = torch.empty(0, dtype=torch.float32, device=device)
        penalties = spectrum.eigenvalues.new_tensor(PENALTIES)[:, None]
        inverse = 1 / (spectrum.eigenvalues + penalties)
        squares = spectrum.basis.square()
        unexplained = (penalties * inverse) @ squares.T
        if not spectrum.is_complete:
            unexplained += (1 - spectrum.baseline.leverage - squares.sum(dim=1)).clamp_min(0)
        # A sound that is alone in its category can't be left out.
        usable = spectrum.baseline.leverage < 1
        weights = torch.where(usable, 1 / unexplained, 0) / usable.sum().sqrt()

        self.baseline = spectrum.baseline.like(like)
        self._is_complete = spectrum.is_complete
        self._basis = convert(spectrum.basis, like)
        self._readout = convert(spectrum.readout, like)
        self._inverse = convert(inverse, like)
        self._shrinkage = convert(penalties * inverse, like)
        self._weights = convert(weights, like)

    def choose(self, y: torch.Tensor) -> Choice:
        """Find each target's penalty."""
        z = y.T @ self._basis
        outside = None if self._is_complete else torch.addmm(y.T, z, self._basis.T, alpha=-1)
        step = max(1, _OPERATOR_ELEMENTS // max(1, self._basis.numel()))
        blocks = [slice(at, at + step) for at in range(0, len(PENALTIES), step)]
        errors = torch.cat([self._errors(z, outside, block) for block in blocks], dim=1)
        least, penalty = errors.min(dim=1)
        return Choice(penalty, least)

    def predict(self, y: torch.Tensor, penalty: torch.Tensor) -> torch.Tensor:
        """`(test, target)`: the predictions, without the baseline."""
        return self._readout @ (y.T @ self._basis).mul_(self._inverse.index_select(0, penalty)).T

    def _errors(self, z: torch.Tensor, outside: torch.Tensor | None, block: slice) -> torch.Tensor:
        """`(target, penalty)`: mean squared errors."""
        weights, rank = self._weights[block], z.shape[1]
        operator = weights[:, :, None] * self._basis * self._shrinkage[block, None, :]
        if outside is not None or not z.is_cpu or len(z) < _TARGETS_A_RANK_FOR_QR * rank:
            return _squared_norms(operator, z, outside, weights)
        # A triangular factor gives the same norms, and a quarter of it need not be multiplied.
        upper, half = torch.linalg.qr(operator, mode="r").R, rank // 2
        top = _squared_norms(upper[:, :half], z)
        return top.add_(_squared_norms(upper[:, half:, half:], z[:, half:]))


def _squared_norms(
    operator: torch.Tensor,
    z: torch.Tensor,
    outside: torch.Tensor | None = None,
    weights: torch.Tensor | None = None,
) -> torch.Tensor:
    """`(target, penalty)`: |operator z + weights outside|^2. One product serves all penalties."""
    penalties, rows, _ = operator.shape
    stacked = operator.flatten(0, 1).T
    size = max(_FEWEST_TARGETS_A_BLOCK, _BLOCK_ELEMENTS[z.device.type] // max(1, penalties * rows))
    norms, scratch = (
        z.new_empty(len(z), penalties),
        z.new_empty(min(size, len(z)), penalties * rows),
    )
    for start in range(0, len(z), size):
        targets = slice(start, start + size)
        count = len(norms[targets])
        products = torch.mm(z[targets], stacked, out=scratch[:count]).view(count, penalties, rows)
        if outside is not None and weights is not None:
            products.addcmul_(outside[targets, None, :], weights)
        torch.linalg.vector_norm(products, dim=2, out=norms[targets])
    return norms.square_()


def ridge_predict(
    x_train: ArrayLike, y_train: ArrayLike, x_test: ArrayLike, *, device: str = "auto"
) -> NDArray[np.float64]:
    """Predict `(test, target)` from `(train, feature)`, `(train, target)` and `(test, feature)`.

    Features are centred, not scaled. The penalties are `logspace(-5, 5, 21)` times their summed
    variance, and the result is that of scikit-learn's `RidgeCV(alpha_per_target=True)`.
    """
    x, y, x_new = _checked(x_train, y_train, x_test)
    chosen = choose_device(device)
    features = Features(np.concatenate([x, x_new]), chosen, trainable=len(x))
    rows = np.arange(len(x) + len(x_new))
    predictions = torch.empty(len(x_new), y.shape[1], dtype=torch.float64)
    size = max(_FEWEST_TARGETS_A_BLOCK, _CHUNK_ELEMENTS // len(x))
    with full_precision(chosen):
        ridge = Ridge(features.spectrum(rows[: len(x)], rows[len(x) :]), chosen)
        for start in range(0, y.shape[1], size):
            scaled, mean, scale = _in_float32(y[:, start : start + size])
            scaled = scaled.to(chosen)
            predicted = ridge.predict(scaled, ridge.choose(scaled).penalty)
            predictions[:, start : start + size].copy_(predicted).mul_(scale).add_(mean)
    return predictions.numpy()[:, 0] if np.ndim(y_train) == 1 else predictions.numpy()


def _in_float32(y: NDArray[Any]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    """Targets less their mean and over their scale, which are removed in the precision given."""
    values = torch.from_numpy(np.array(y, np.promote_types(y.dtype, np.float32), order="C"))
    origin = values[0].clone()
    mean = values.sub_(origin).mean(dim=0)
    scale = values.sub_(mean).amax(dim=0).maximum(-values.amin(dim=0))
    scale[scale == 0] = 1
    return values.div_(scale).float(), origin.double() + mean, scale.double()


def _checked(x_train: ArrayLike, y_train: ArrayLike, x_test: ArrayLike) -> list[NDArray[Any]]:
    named = {"x_train": x_train, "y_train": y_train, "x_test": x_test}
    x, y, x_new = arrays = [as_matrix(values, name) for name, values in named.items()]
    require_same_rows(x, y, fewest=3)
    if x.shape[1] != x_new.shape[1]:
        raise HeschlError(f"x_train has {x.shape[1]} features, but x_test has {x_new.shape[1]}.")
    for name, array in zip(named, arrays, strict=True):
        require_finite(array, name)
    return arrays
