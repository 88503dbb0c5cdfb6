"""A user's table of log evidences."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heschl.errors import HeschlError, some_of
from heschl.files.names import key_of, repeated
from heschl.files.numbers import is_number
from heschl.files.table import Table

_SUBJECT = (
    "subject",
    "subjects",
    "subject_id",
    "subj",
    "sub",
    "participant",
    "participant_id",
    "id",
)
_SUMMARIES = ("sum", "total", "mean", "average", "group")


def read_evidence(path: Path) -> tuple[NDArray[np.float64], list[str]]:
    """The `(subject, model)` table, and the models' names."""
    table = Table(path)
    subject = table.column(*_SUBJECT)
    columns = table.numeric_columns([table.column(name) for name in _SUBJECT])
    names = [table.header[column] for column in columns]
    if any(is_number(name) and not name.isdecimal() for name in names) and all(
        map(is_number, names)
    ):
        raise HeschlError(f"The first row of {path} holds numbers. Add a header of model names.")
    if len(columns) < 2:
        raise HeschlError(f"{path} needs a column of log evidences for each of two models or more.")
    if table.column("model") is not None and table.column("model") not in columns:
        raise HeschlError(f"{path} has a row for each model. Give each model a column instead.")
    if subject is not None:
        labels = table.labels(subject)
        if twice := repeated(labels):
            raise HeschlError(
                f"{path} has several rows for the subject {some_of(twice)}. Keep one."
            )
        if summaries := [label for label in labels if key_of(label) in _SUMMARIES]:
            raise HeschlError(
                f"The row {summaries[0]} of {path} would count as a subject. Delete it."
            )
    return table.complete_numbers(columns), names
