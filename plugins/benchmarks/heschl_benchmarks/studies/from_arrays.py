"""Responses from NumPy, MATLAB and netCDF files, BrainIO's assemblies among them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from heschl.errors import HeschlError, some_of
from heschl.files.arrays import STIMULUS_VARIABLE, Arrays
from heschl.files.numbers import is_number
from heschl.files.paths import file_and_part
from heschl_benchmarks.studies.from_table import ROW_LABELS

_TARGET_LABELS = {
    "neuroid_id": ("neuroid_id", "target", "targets", "neuroid", "electrode", "voxel", "channel"),
    "region": ("region", "regions", "roi"),
    "subject": ("subject", "subjects", "animal"),
}
_TIMES = ("time_bin_start", "time", "times", "time_s", "time_ms", "t", "time_bin")


def from_arrays(
    reference: Path, stated_axes: Sequence[str], rows: Mapping[str, list[str]] | None
) -> xr.DataArray:
    """`rows` label the presentations, where the file itself does not."""
    path, part = file_and_part(reference)
    arrays = Arrays(path)
    name, ids = _response_variable(arrays, part), arrays.name_of(*STIMULUS_VARIABLE)
    if rows is None and ids is None:
        raise HeschlError(
            f"Nothing says which stimulus each row of {path} is for. Add a variable stimulus_id "
            "(in MATLAB, a cellstr), or name a table of the rows as `presentations`."
        )
    rows = dict(rows or {"stimulus_id": arrays.texts(ids or "")})
    axes = arrays.axes_of(name, ids, len(rows["stimulus_id"]), stated_axes)
    responses = arrays.arranged(name, axes)

    def along(axis: str, spellings: Sequence[str]) -> list[str] | None:
        """The variable of such a name that runs along this axis."""
        found = arrays.name_of(*spellings)
        if found is None or found == name:
            return None
        if name in arrays.dims:
            own = tuple(at for at, of in zip(arrays.dims[name], axes, strict=True) if of == axis)
            return arrays.texts(found) if arrays.dims.get(found) == own else None
        return (
            arrays.texts(found) if arrays.variables[found].size == responses.sizes[axis] else None
        )

    targets = {label: along("neuroid", at) for label, at in _TARGET_LABELS.items()}
    for label, spellings in ROW_LABELS.items():
        if (
            label not in rows
            and not targets.get(label)
            and (at := along("presentation", spellings))
        ):
            rows[label] = at
    responses = responses.assign_coords(
        {label: ("presentation", values) for label, values in rows.items()}
        | {label: ("neuroid", values) for label, values in targets.items() if values}
    )
    if "time_bin" in axes and (times := along("time_bin", _TIMES)) and all(map(is_number, times)):
        responses = responses.assign_coords(time_bin=np.array(times, float))
    if "repetition" not in responses.dims:
        return responses
    count = responses.sizes["repetition"]
    each = xr.concat([responses.isel(repetition=at) for at in range(count)], "presentation")
    numbers = np.repeat(np.arange(count), len(responses)).astype(str)
    return each.assign_coords(repetition=("presentation", numbers))


def _response_variable(arrays: Arrays, part: str) -> str:
    if part:
        found = part if part in arrays.variables else arrays.name_of(part)
        choices = [found] if found in arrays.numeric() else []
    else:
        named = arrays.name_of("responses")
        matrices = [at for at in arrays.numeric() if arrays.variables[at].ndim > 1]
        choices = [named] if named in arrays.numeric() else matrices
    if len(choices) != 1:
        raise HeschlError(
            f"Say which array of {arrays.path} holds the responses, as in {arrays.path.name}#NAME. "
            f"It has: {some_of(arrays.numeric(), 10) or 'none'}."
        )
    return str(choices[0])
