"""Responses from a table: a row for each presentation, and a column for each target."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from heschl import HeschlError
from heschl.errors import Problems, some_of
from heschl.io import (
    STIMULUS_COLUMN,
    Table,
    columns_matching,
    doubtful_columns,
    key_of,
    numbers_the_rows,
    spreads_among,
)
from heschl_benchmarks.studies.study_file import StudyFile

SUBJECT_LABEL = ("subject", "subjects", "subject_id", "participant", "participant_id", "animal")
ROW_LABELS = {
    "repetition": ("repetition", "repetitions", "repeat", "rep"),
    "subject": SUBJECT_LABEL,
    "stimulus_group": ("group", "stimulus_group"),
    "run": ("run",),
}
NOT_RESPONSES = {"block", "category", "condition", "duration", "index", "onset", "session", "trial"}
"""These hold numbers, and would pass for voxels."""

_TIME = ("time", "time_s", "time_ms", "time_bin")


def presentation_labels(table: Table) -> dict[str, list[str]]:
    """The stimulus of each row, and what else the table says of it."""
    labels = {"stimulus_id": table.labels(table.required(*STIMULUS_COLUMN))}
    for name, spellings in ROW_LABELS.items():
        if (column := table.column(*spellings)) is not None:
            labels[name] = table.texts(column) if name == "stimulus_group" else table.labels(column)
    return labels


def stated_presentations(study: StudyFile) -> dict[str, list[str]] | None:
    """The labels in the study's table of `presentations`, if it has one."""
    return (
        presentation_labels(Table(study.presentations, STIMULUS_COLUMN))
        if study.presentations
        else None
    )


def from_table(study: StudyFile, problems: Problems) -> xr.DataArray:
    """`presentation` x `neuroid`, labelled as the table is."""
    table = Table(study.responses, STIMULUS_COLUMN)
    labels = [table.column(*names) for names in (STIMULUS_COLUMN, _TIME, *ROW_LABELS.values())]
    if study.target_columns:
        others = sorted(set(range(len(table.header))) - set(labels))
        targets = columns_matching(table, study.target_columns, others, "`target_columns`")
        values = table.numbers(targets, problems)
    else:
        targets, values = _evident_targets(table, labels, problems)
    names = [table.header[column] for column in targets]
    is_stated = study.target_columns or study.targets
    if not is_stated and (doubtful := doubtful_columns(names, values)):
        rest = [name for name in names if name not in set(doubtful)]
        example = ", ".join(f'"{name}"' for name in (rest or names)[:3])
        problems.append(
            f"In {table.path}, {some_of(doubtful, 10)} may be something other than a recorded "
            f"target. Name the targets' columns, or globs of them: target_columns = [{example}]."
        )

    coords = {name: ("presentation", own) for name, own in presentation_labels(table).items()}
    if (time := table.column(*_TIME)) is not None:
        coords["time"] = ("presentation", table.complete_numbers([time])[:, 0].tolist())
    used = {*targets, *labels}
    ignored = [name for column, name in enumerate(table.header) if name and column not in used]
    return xr.DataArray(
        values,
        dims=("presentation", "neuroid"),
        coords={**coords, "neuroid_id": ("neuroid", names)},
        attrs={
            "notes": [f"Columns not taken as targets: {some_of(ignored, 20)}."] if ignored else []
        },
    )


def _evident_targets(
    table: Table, labels: list[int | None], problems: Problems
) -> tuple[list[int], NDArray[np.float64]]:
    """The columns of numbers, less labels, row numbers and the spreads of other columns."""
    spreads = spreads_among(table.header)
    others = [
        column
        for column, name in enumerate(table.header)
        if key_of(name) in NOT_RESPONSES or name in spreads
    ]
    columns = table.numeric_columns([*labels, *others])
    values = table.numbers(columns, problems, remedy="or name the others as `target_columns`")
    kept = ~numbers_the_rows(values)
    if not kept.any():
        raise HeschlError(
            f"{table.path} has no column of numbers. Give each voxel or electrode one."
        )
    return np.compress(kept, columns).tolist(), values if kept.all() else values[:, kept]
