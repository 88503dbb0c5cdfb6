"""Responses from a table: a row for each presentation, and a column for each target."""

from pathlib import Path

import xarray as xr

from heschl.errors import HeschlError, some_of
from heschl.files.names import key_of
from heschl.files.table import STIMULUS_COLUMN, Table
from heschl.problems import Problems

ROW_LABELS = {
    "repetition": ("repetition", "repetitions", "repeat", "rep"),
    "subject": ("subject", "subject_id", "participant", "participant_id"),
    "stimulus_group": ("group", "stimulus_group"),
    "run": ("run",),
}
_TIME = ("time", "time_s", "time_ms", "time_bin")
# Such columns hold numbers, and would pass for voxels.
_NOT_TARGETS = {"block", "category", "condition", "duration", "index", "onset", "session", "trial"}


def presentation_labels(table: Table) -> dict[str, list[str]]:
    """The stimulus of each row, and what else the table says of it."""
    labels = {"stimulus_id": table.labels(table.required(*STIMULUS_COLUMN))}
    for name, spellings in ROW_LABELS.items():
        if (column := table.column(*spellings)) is not None:
            labels[name] = table.texts(column) if name == "stimulus_group" else table.labels(column)
    return labels


def from_table(path: Path, problems: Problems) -> xr.DataArray:
    """`presentation` x `neuroid`, labelled as the table is."""
    table = Table(path, STIMULUS_COLUMN)
    time = table.column(*_TIME)
    labels = [table.column(*at) for at in (STIMULUS_COLUMN, _TIME, *ROW_LABELS.values())]
    other = [at for at, name in enumerate(table.header) if key_of(name) in _NOT_TARGETS]
    targets = table.numeric_columns([*labels, *other])
    if not targets:
        raise HeschlError(f"{path} has no column of numbers. Give each voxel or electrode one.")
    coords = {name: ("presentation", at) for name, at in presentation_labels(table).items()}
    if time is not None:
        coords["time"] = ("presentation", table.complete_numbers([time])[:, 0].tolist())
    used = {*targets, *labels}
    ignored = [name for at, name in enumerate(table.header) if name and at not in used]
    return xr.DataArray(
        table.numbers(targets, problems),
        dims=("presentation", "neuroid"),
        coords={**coords, "neuroid_id": ("neuroid", [table.header[at] for at in targets])},
        attrs={"notes": [f"Columns not taken as targets: {some_of(ignored)}."] * bool(ignored)},
    )
