"""Making sure that a study's rows are its sounds, each as often, and grouping them."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import xarray as xr

from heschl import Sound
from heschl.audio import matched
from heschl.contracts import with_audio
from heschl.errors import Problems, some_of
from heschl.io import STIMULUS_COLUMN, Table
from heschl_benchmarks.studies.long_form import row_labels
from heschl_benchmarks.studies.study_file import StudyFile

_CLIP = re.compile(r"(.+?)[\W_]*(?:(?<=\d)[a-z]+)?(?<!\d)\d+(?:[.-]\d+)*(?:m?s)?", re.IGNORECASE)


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
    pairs = [
        pair for pair in row_labels(responses, "stimulus_id", "stimulus_group") if len(pair) == 2
    ]
    if study.groups is not None:
        names, groups = _stated_groups(study.groups)
        pairs += list(zip(matched(names, ids, "`groups`", problems), groups, strict=True))
    group_of = {name: group for name, group in pairs if group}
    if torn := [name for name, group in pairs if group and group != group_of[name]]:
        problems.append(f"These stimuli are in several groups: {some_of(torn)}. Give each one.")
    if not group_of:
        responses = responses.drop_vars("stimulus_group", errors="ignore")
        return responses if study.groups is not None else _noting_clips(responses, ids)
    labels = [
        f"group {group_of[name]}" if name in group_of else f"stimulus {name}"
        for name in responses["stimulus_id"].values
    ]
    return responses.assign_coords(stimulus_group=("presentation", labels))


def with_copies_together(responses: xr.DataArray, sounds: Sequence[Sound]) -> xr.DataArray:
    """Identical audio under several ids stays on one side of a split."""
    audio_of = {sound.id: sound.digest for sound in sounds}
    uses = Counter(audio_of.values())
    if copies := [name for name, audio in audio_of.items() if uses[audio] > 1]:
        note = f"Stimuli with identical audio stay on one side of each split: {some_of(copies)}."
        return with_note(with_audio(responses, audio_of), note)
    return responses


def with_note(responses: xr.DataArray, note: str) -> xr.DataArray:
    """With one more note for `check` and for the result."""
    return responses.assign_attrs(notes=[*responses.attrs.get("notes", ()), note])


def _noting_clips(responses: xr.DataArray, ids: Sequence[str]) -> xr.DataArray:
    """Only the user knows whether `piano_1` and `piano_2` were cut from one recording."""
    sources = Counter(match[1] for match in map(_CLIP.fullmatch, ids) if match)
    shared = [source for source, clips in sources.items() if clips > 1]
    if len(shared) < 2 or sum(sources[source] for source in shared) < len(ids) / 2:
        return responses
    return with_note(
        responses,
        f"The ids look like clips of {len(shared)} recordings: {some_of(shared)}. If they are, "
        "name them in `groups`, or the score will be too high.",
    )


def _stated_groups(stated: object) -> tuple[list[str], list[str]]:
    if isinstance(stated, Path):
        table = Table(stated, STIMULUS_COLUMN)
        return table.labels(table.required(*STIMULUS_COLUMN)), table.texts(table.required("group"))
    members = stated if isinstance(stated, dict) else dict(enumerate(stated, start=1))  # type: ignore[arg-type]
    pairs = [(name, str(group)) for group, names in members.items() for name in names]
    return [name for name, _ in pairs], [group for _, group in pairs]
