"""Large float32 matrix products, by the quickest kernel that torch carries.

torch's own choice is MKL, which leaves half of an AMD processor's vector width unused. Like the
number of threads, the kernel changes only the last bits.
"""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode

_HAS_WIDE_KERNEL = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
_FEWEST_MULTIPLICATIONS = 2**22  # for fewer, compiling the kernel costs more than it saves


def matrix_product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """`a @ b`, for two matrices.

    Args:
        a: `(row, inner)`.
        b: `(inner, column)`.

    Returns:
        `(row, column)`.
    """
    return _wide_linear(a, b.T, None) if _gains(a, b.T) else a @ b


class QuickLinearLayers(TorchFunctionMode):
    """Inside this block, linear layers that need no gradient use the same kernel."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_plain = func is torch.nn.functional.linear and len(args) == 3
        if is_plain and not torch.is_grad_enabled() and _gains(*args[:2]):
            return _wide_linear(*args)
        return func(*args, **kwargs or {})


def _gains(rows: torch.Tensor, weight: torch.Tensor) -> bool:
    is_large = rows.numel() * len(weight) >= _FEWEST_MULTIPLICATIONS
    return _HAS_WIDE_KERNEL and is_large and rows.is_cpu and rows.dtype == torch.float32


def _wide_linear(
    rows: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None
) -> torch.Tensor:
    """A tensor in oneDNN's layout makes torch use that library's kernel."""
    return torch.nn.functional.linear(rows.to_mkldnn(), weight, bias).to_dense()
