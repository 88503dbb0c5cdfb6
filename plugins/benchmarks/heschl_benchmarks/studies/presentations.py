"""Making sure that a study's rows are its sounds, each as often, and grouping them."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from heschl.audio.folders import matched
from heschl.errors import some_of
from heschl.files.table import STIMULUS_COLUMN, Table
from heschl.problems import Problems
from heschl_benchmarks.studies.long_form import row_labels
from heschl_benchmarks.studies.study_file import StudyFile


def with_even_repetitions(
    responses: xr.DataArray, ids: Sequence[str], study: StudyFile, problems: Problems
) -> xr.DataArray:
    """Repetitions are numbered afresh within each stimulus, so run numbers will do as labels."""
    keys = row_labels(responses, "stimulus_id", "repetition")
    times = Counter(key[0] for key in set(keys))
    if silent := [name for name in ids if name not in times]:
        problems.append(
            f"{study.stimuli} holds sounds that have no response: {some_of(silent, 20)}. "
            "Add their responses, or move them out."
        )
    if twice := [key[0] for key, count in Counter(keys).items() if count > 1]:
        problems.append(
            f"{study.responses} has duplicate rows for {some_of(dict.fromkeys(twice), 20)}. "
            "Delete them, or number the repeats in a column `repetition`."
        )
    ((usual, _),) = Counter(times.values()).most_common(1)
    if uneven := [f"{name} ({count})" for name, count in times.items() if count != usual]:
        problems.append(
            f"Most stimuli have {usual} repetitions, and these do not: {some_of(uneven, 20)}. "
            "Give all the same number, or average them and drop the column."
        )
    if "repetition" not in responses.coords:
        return responses
    labels: dict[str, list[str]] = {}
    for name, repetition in sorted(set(keys), key=lambda key: (len(key[1]), key[1])):
        labels.setdefault(name, []).append(repetition)
    numbers = [labels[name].index(repetition) for name, repetition in keys]
    return responses.assign_coords(repetition=("presentation", numbers))


def with_groups(
    responses: xr.DataArray, ids: Sequence[str], study: StudyFile, problems: Problems
) -> xr.DataArray:
    """Label the stimuli that must stay together. One in no group is a group of its own."""
    pairs = [at for at in row_labels(responses, "stimulus_id", "stimulus_group") if len(at) == 2]
    if study.groups is not None:
        names, groups = _stated_groups(study.groups)
        pairs = list(zip(matched(names, ids, "`groups`", problems), groups, strict=True))
    group_of = {name: group for name, group in pairs if group}
    if torn := [name for name, group in pairs if group and group != group_of[name]]:
        problems.append(f"These stimuli are in several groups: {some_of(torn)}. Give each one.")
    if not group_of:
        return responses.drop_vars("stimulus_group", errors="ignore")
    labels = [
        f"group {group_of[name]}" if name in group_of else f"stimulus {name}"
        for name in responses["stimulus_id"].values
    ]
    return responses.assign_coords(stimulus_group=("presentation", labels))


def _stated_groups(stated: object) -> tuple[list[str], list[str]]:
    if isinstance(stated, Path):
        table = Table(stated, STIMULUS_COLUMN)
        return table.labels(table.required(*STIMULUS_COLUMN)), table.texts(table.required("group"))
    members = stated if isinstance(stated, dict) else dict(enumerate(stated, start=1))  # type: ignore[arg-type]
    pairs = [(name, str(group)) for group, names in members.items() for name in names]
    return [name for name, _ in pairs], [group for _, group in pairs]
