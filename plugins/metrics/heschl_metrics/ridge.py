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
from heschl_metrics.arrays import as_matrix, require_finite, require_same_rows, to_float64
from heschl_metrics.baseline import convert
from heschl_metrics.spectrum import PENALTIES, Features, Spectrum

_BLOCK_ELEMENTS = {"cpu": 2**19, "cuda": 2**27, "mps": 2**23}  # on a CPU, about its cache
_FEWEST_TARGETS_A_BLOCK = 256
_OPERATOR_ELEMENTS = 2**22
_CHUNK_ELEMENTS = 2**19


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
        return Choice(penalty, least.square())

    def predict(self, y: torch.Tensor, penalty: torch.Tensor) -> torch.Tensor:
        """`(test, target)`: the predictions, without the baseline."""
        return self._readout @ (y.T @ self._basis).mul_(self._inverse.index_select(0, penalty)).T

    def _errors(self, z: torch.Tensor, outside: torch.Tensor | None, block: slice) -> torch.Tensor:
        """`(target, penalty)`: root mean squared errors. One product serves all the penalties."""
        weights = self._weights[block]
        operator = weights[:, :, None] * self._basis * self._shrinkage[block, None, :]
        operator = operator.reshape(weights.numel(), -1).T
        size = max(_FEWEST_TARGETS_A_BLOCK, _BLOCK_ELEMENTS[z.device.type] // weights.numel())
        errors = z.new_empty(len(z), len(weights))
        scratch = z.new_empty(min(size, len(z)), weights.numel())
        for start in range(0, len(z), size):
            rows = slice(start, start + size)
            residuals = torch.mm(z[rows], operator, out=scratch[: len(z[rows])])
            residuals = residuals.view(-1, *weights.shape)
            if outside is not None:
                residuals.addcmul_(outside[rows, None, :], weights)
            torch.linalg.vector_norm(residuals, dim=2, out=errors[rows])
        return errors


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
    predictions = np.empty((len(x_new), y.shape[1]))
    size = max(_FEWEST_TARGETS_A_BLOCK, _CHUNK_ELEMENTS // len(x))
    with full_precision(chosen):
        ridge = Ridge(features.spectrum(rows[: len(x)], rows[len(x) :]), chosen)
        for start in range(0, y.shape[1], size):
            # Offset and scale are removed in float64, and put back in the output itself.
            targets = to_float64(y[:, start : start + size], torch.device("cpu"))
            mean = targets.mean(dim=0)
            targets -= mean
            scale = targets.amax(dim=0).maximum(-targets.amin(dim=0))
            scale[scale == 0] = 1
            scaled = targets.div_(scale).float().to(chosen)
            predicted = ridge.predict(scaled, ridge.choose(scaled).penalty)
            output = torch.from_numpy(predictions[:, start : start + size])
            output.copy_(predicted.cpu()).mul_(scale).add_(mean)
    return predictions[:, 0] if np.ndim(y_train) == 1 else predictions


def _checked(x_train: ArrayLike, y_train: ArrayLike, x_test: ArrayLike) -> list[NDArray[Any]]:
    named = {"x_train": x_train, "y_train": y_train, "x_test": x_test}
    x, y, x_new = arrays = [as_matrix(values, name) for name, values in named.items()]
    require_same_rows(x, y, fewest=3)
    if x.shape[1] != x_new.shape[1]:
        raise HeschlError(f"x_train has {x.shape[1]} features, but x_test has {x_new.shape[1]}.")
    for name, array in zip(named, arrays, strict=True):
        require_finite(array, name)
    return arrays
