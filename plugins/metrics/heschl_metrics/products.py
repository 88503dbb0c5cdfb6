"""Large float32 matrix products, by the quickest kernel that torch carries."""

import torch

# torch's `mm` is MKL's, which leaves half of an AMD processor's vector width unused.
_HAS_WIDE_KERNEL = (
    torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
)
_FEWEST_MULTIPLICATIONS = 2**22  # for fewer, compiling the kernel costs more than it saves


def product(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    """`a @ b`, for two matrices."""
    is_large = a.numel() * b.shape[1] >= _FEWEST_MULTIPLICATIONS
    if _HAS_WIDE_KERNEL and is_large and a.is_cpu and a.dtype == torch.float32:
        return torch.ops.mkldnn._linear_pointwise(a, b.T, None, "none", [], "")  # type: ignore[no-any-return]
    return a @ b
