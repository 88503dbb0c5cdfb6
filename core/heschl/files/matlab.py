"""MATLAB files of any version, as nested dicts, lists and arrays with no axes of length 1."""

from pathlib import Path
from typing import Any

import numpy as np

from heschl.files.paths import existing, reading


def read_mat(path: Path, *variables: str) -> dict[str, Any]:
    """Some variables, or else all. A struct is a dict, and an array of structs a list of them."""
    import h5py
    from scipy.io import loadmat

    with reading(existing(path), "a MATLAB file"):
        if not h5py.is_hdf5(path):
            found = loadmat(path, variable_names=variables or None, simplify_cells=True)
            return {name: value for name, value in found.items() if not name.startswith("__")}
        with h5py.File(path, locking=False) as file:
            names = (name for name in file if name[0] != "#" and name in (variables or [name]))
            return {name: _of_version_7_3(file[name]) for name in names}


def dense(value: Any, *shape: int) -> np.ndarray:
    """Floats of this shape, from what may be sparse, whole numbers or short of axes."""
    array = value.toarray() if hasattr(value, "toarray") else value
    return np.asarray(array, np.float64).reshape(shape)


def listed(value: Any) -> list[Any]:
    """A cell array or an array of structs, which with one item is read as that item."""
    return [value] if isinstance(value, str | dict) else list(value)


def _of_version_7_3(node: Any) -> Any:
    import h5py

    if isinstance(node, h5py.Group):
        return _sparse(node) if "MATLAB_sparse" in node.attrs else _struct(node)
    kind = np.bytes_(node.attrs.get("MATLAB_class", b"")).decode()
    if node.attrs.get("MATLAB_empty"):
        return "" if kind == "char" else np.empty(0)
    values = np.asarray(node[()]).T  # MATLAB's first axis is the quickest
    if h5py.check_dtype(ref=node.dtype):
        return [_of_version_7_3(node.file[reference]) for reference in values.ravel()]
    if kind == "char":
        rows = [row.astype("<u2").tobytes().decode("utf-16-le") for row in values]
        return rows[0] if len(rows) == 1 else np.array(rows)
    return None if "MATLAB_object_decode" in node.attrs else values.squeeze()[()]


def _struct(group: Any) -> Any:
    """In an array of structs, each field is a list of references, and has no class of its own."""
    import h5py

    fields = {name: _of_version_7_3(member) for name, member in group.items()}
    if fields and all(
        isinstance(at, h5py.Dataset) and "MATLAB_class" not in at.attrs for at in group.values()
    ):
        return [dict(zip(fields, at, strict=True)) for at in zip(*fields.values(), strict=True)]
    return fields


def _sparse(group: Any) -> Any:
    from scipy.sparse import csc_array

    shape = (int(group.attrs["MATLAB_sparse"]), len(group["jc"]) - 1)
    if "data" not in group:
        return csc_array(shape)
    return csc_array((group["data"][()], group["ir"][()], group["jc"][()]), shape)
