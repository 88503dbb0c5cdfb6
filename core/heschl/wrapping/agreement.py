"""Whether two runs of a model gave the same, but for rounding."""

import numpy as np

from heschl.contracts.model import Activations

# Threads and devices change the last bits of a float32; real changes are far larger.
_RELATIVE_TOLERANCE = 1e-4
_TOLERANCE_OF_LARGEST = 5e-5


def agree(a: Activations, b: Activations) -> bool:
    """Whether two sets of activations differ by no more than rounding."""
    return a.keys() == b.keys() and not differing_layers(a, b)


def differing_layers(a: Activations, b: Activations) -> list[str]:
    """The layers of `a` that differ from those of `b` by more than rounding."""

    def close(name: str) -> bool:
        largest = np.abs(np.nan_to_num(a[name], posinf=0, neginf=0)).max(initial=0)
        return a[name].shape == b[name].shape and np.allclose(
            a[name], b[name], _RELATIVE_TOLERANCE, _TOLERANCE_OF_LARGEST * largest, equal_nan=True
        )

    return [name for name in a if not close(name)]
