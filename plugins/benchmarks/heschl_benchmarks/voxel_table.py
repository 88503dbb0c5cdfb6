"""Which voxels Kell et al. (2018) analysed, and the ROIs that they lie in."""

import pickle
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heschl.data.datasets import fetch
from heschl.errors import HeschlError

_ADMITTED = {
    ("numpy", "dtype"): "numpy",
    ("numpy", "ndarray"): "numpy",
    ("numpy.core.multiarray", "_reconstruct"): "numpy._core.multiarray",
    ("numpy.core.multiarray", "scalar"): "numpy._core.multiarray",
}


@dataclass(frozen=True)
class VoxelTable:
    """7,694 voxels. ROIs overlap, and most voxels are in none."""

    voxels: NDArray[np.void]
    """With the fields `subj_idx`, `voxel_id` and `n_reps`, among others."""
    rois: dict[str, NDArray[np.bool_]]


def voxel_table() -> VoxelTable:
    """The table that Feather et al. (2023) published."""
    (path,) = fetch("nh2015", "spectemp-voxel-results.pckl").values()
    found = unpickle_arrays(path)
    masks = found["roi_masks"]
    return VoxelTable(
        found["voxel_meta"], dict(zip(masks["mask_names"], masks["masks"].T > 0, strict=True))
    )


def unpickle_arrays(path: Path) -> Any:
    """Read a pickle that may hold numpy arrays and plain containers, and can run no other code."""
    with path.open("rb") as file:
        return _ArraysOnly(file).load()


class _ArraysOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ADMITTED:
            raise HeschlError(f"This pickle asks for {module}.{name}; only arrays are admitted.")
        return getattr(import_module(_ADMITTED[module, name]), name)
