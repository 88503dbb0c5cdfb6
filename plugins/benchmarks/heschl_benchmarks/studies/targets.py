"""A study's targets: their names, subjects and regions, and those that can't be scored."""

from pathlib import Path

import numpy as np
import xarray as xr

from heschl import HeschlError
from heschl.contracts import REGION_SEPARATOR
from heschl.errors import some_of
from heschl.io import Names, Table, key_of, repeated
from heschl_benchmarks.studies.from_table import SUBJECT_LABEL

_NAME_COLUMN = (
    "target", "target_id", "neuroid_id", "name", "electrode", "voxel", "channel", "column", "id",
)  # fmt: skip
_LABEL_COLUMNS = {
    "region": ("region", "roi", "area"),
    "subject": SUBJECT_LABEL,
}
_MOST_NAMED = 40
_NO_REGION = ("na", "n/a", "nan", "none")


def with_names(responses: xr.DataArray, table_path: Path | None) -> xr.DataArray:
    """Label the targets from a table: by name, or in order if the responses name none."""
    count, is_named = responses.sizes["neuroid"], "neuroid_id" in responses.coords
    names = responses["neuroid_id"].values if is_named else np.arange(count).astype(str)
    labels = {"neuroid_id": list(names)}
    if table_path is not None:
        keys = [*_NAME_COLUMN, *(name for own in _LABEL_COLUMNS.values() for name in own)]
        table = Table(table_path, keys)
        rows = _rows_by_name(table, list(names)) if is_named else range(len(table.lines))
        if len(rows) != count:
            raise HeschlError(f"{table_path} has {len(rows)} rows, for {count} targets.")
        columns = {label: table.column(*own) for label, own in _LABEL_COLUMNS.items()}
        if set(columns.values()) == {None}:
            table.required("region")
        columns["neuroid_id"] = None if is_named else table.column(*_NAME_COLUMN)
        for label, column in columns.items():
            if column is not None:
                texts = table.texts(column) if label == "region" else table.labels(column)
                labels[label] = [texts[row] for row in rows]
    return responses.assign_coords({label: ("neuroid", values) for label, values in labels.items()})


def with_one_spelling(responses: xr.DataArray, primary: tuple[str, ...]) -> xr.DataArray:
    """`A1` and `a1` are one region, and so for subjects. Primary regions must exist."""
    regions: set[str] = set()
    for label in {"region", "subject"} & set(responses.coords):
        spellings = {key_of(name): name for name in primary if label == "region"}
        spellings |= dict.fromkeys(_NO_REGION, "") if label == "region" else {}
        typed = responses[label].values.tolist()
        plain = {
            name: [
                spellings.setdefault(key_of(part), part.strip())
                for part in name.split(REGION_SEPARATOR)
            ]
            for name in dict.fromkeys(typed)
        }
        joined = [REGION_SEPARATOR.join(plain[name]) for name in typed]
        responses = responses.assign_coords({label: ("neuroid", joined)})
        regions |= {
            region for own in plain.values() for region in own if region and label == "region"
        }
    if primary and not set(primary) < regions:
        raise HeschlError(
            f"`primary` is {', '.join(primary)}, and must name some of the regions but not all. "
            f"The regions are: {some_of(sorted(regions), 20) or 'none; give a table of `targets`'}."
        )
    return responses


def require_no_distances(responses: xr.DataArray, where: object) -> None:
    """A matrix of stimuli by stimuli would pass for as many targets."""
    if responses.ndim != 2 or responses.shape[0] != responses.shape[1]:
        return
    ids, values = responses["stimulus_id"].values.tolist(), responses.values
    names = Names(ids)
    columns = [names.find(str(name)) for name in responses["neuroid_id"].values]
    is_named = all(columns) and not all(str(name).isdecimal() for name in columns)
    filled, diagonal = np.nan_to_num(values), np.nan_to_num(values.diagonal())
    is_triangular = not (np.triu(filled, 1).any() and np.tril(filled, -1).any())
    is_symmetric = np.allclose(filled, filled.T, 1e-3, 1e-3 * np.abs(filled).max())
    if is_named or is_symmetric or is_triangular or not np.ptp(diagonal):
        raise HeschlError(
            f"{where} holds a matrix of stimuli by stimuli, such as their dissimilarities. "
            "`responses` takes a value for each stimulus and each voxel, electrode or neuron."
        )


def scorable(responses: xr.DataArray) -> xr.DataArray:
    """Leave out the targets with a missing value, and those that never vary. Both are counted."""
    others = tuple(axis for axis in range(responses.ndim) if axis != 1)
    low, high = responses.values.min(axis=others), responses.values.max(axis=others)
    complete = np.isfinite(low) & np.isfinite(high)
    reasons = {"with missing values": ~complete, "that never vary": complete & (low == high)}
    names, kept = responses["neuroid_id"].values, complete & (low != high)
    notes = [
        f"Targets {reason} are left out ({own.sum():,} of {len(own):,}): {some_of(names[own])}."
        for reason, own in reasons.items()
        if own.any()
    ]
    notes.insert(0, f"The targets are {some_of(names[kept], _MOST_NAMED)}.")
    if not kept.any():
        raise HeschlError(f"No target can be scored. {' '.join(notes[1:])} Look for an empty row.")
    return (responses if kept.all() else responses.isel(neuroid=kept)).assign_attrs(
        notes=[*responses.attrs.get("notes", ()), *notes], left_out=int((~kept).sum())
    )


def _rows_by_name(table: Table, names: list[str]) -> list[int]:
    listed = table.labels(table.required(*_NAME_COLUMN))
    if twice := repeated(listed):
        raise HeschlError(f"{table.path} lists {some_of(twice)} more than once. Keep one row each.")
    row_of, known = {name: row for row, name in enumerate(listed)}, Names(listed)
    found = [known.find(name) for name in names]
    if absent := [name for name, match in zip(names, found, strict=True) if match is None]:
        raise HeschlError(
            f"{table.path} has no row for {some_of(absent, 20)}. Add the rows, or name only the "
            "real targets as `target_columns`."
        )
    return [row_of[name] for name in found if name]
