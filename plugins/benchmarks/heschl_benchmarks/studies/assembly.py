"""From a study file to its sounds and responses, with every problem that shows on the way."""

from dataclasses import dataclass
from pathlib import Path

import xarray as xr

from heschl.audio.folders import SoundFiles
from heschl.audio.sounds import Sound
from heschl.errors import HeschlError
from heschl.files.arrays import ARRAY_SUFFIXES
from heschl.files.paths import file_and_part
from heschl.files.settings import validated
from heschl.files.table import STIMULUS_COLUMN, Table
from heschl.ordering import natural_order
from heschl.problems import Problems
from heschl.responses import design_of, in_stimulus_order
from heschl_benchmarks.studies import presentations, targets
from heschl_benchmarks.studies.from_arrays import from_arrays
from heschl_benchmarks.studies.from_table import from_table, presentation_labels
from heschl_benchmarks.studies.long_form import folded
from heschl_benchmarks.studies.moments import in_time
from heschl_benchmarks.studies.study_file import StudyFile, VolumeKeys, study_keys

_FORMS_OF_KEY = {
    "target_columns": ("a table",),
    "axes": ("arrays",),
    "presentations": ("arrays", "an image"),
    **dict.fromkeys(VolumeKeys.model_fields, ("an image", "a folder of images")),
}


@dataclass(frozen=True)
class Assembly:
    """A study's data. The responses' attributes hold its notes, and its grid if it has one."""

    study: StudyFile
    files: dict[str, Path]
    sounds: list[Sound]
    responses: xr.DataArray


def assemble(path: Path, *, is_scored: bool = True) -> Assembly:
    """Raises a `ProblemsError` with all that is wrong. Only a score needs even repetitions."""
    problems = Problems()
    study = validated(StudyFile, study_keys(path), path, problems)
    files = None
    with problems.gathering():
        files = SoundFiles(study.stimuli, study.channel)
    sounds = files.readable(files.main, problems) if files else []

    with problems.gathering():
        responses = _read(study, problems)
        ids = responses["stimulus_id"].values.tolist()
        if files:
            ids = files.matched(ids, study.responses, problems)
            by_id = {
                sound.id: sound
                for sound in (*sounds, *files.readable({*ids} - {*files.main}, problems))
            }
            sounds = [by_id[name] for name in natural_order(by_id)]
        responses = responses.assign_coords(stimulus_id=("presentation", ids))
        known = [sound.id for sound in sounds] or list(dict.fromkeys(ids))
        with problems.gathering():
            responses = targets.with_names(responses, study.targets)
        if "neuroid_id" not in responses.coords:
            responses = targets.with_names(responses, None)
        targets.require_no_distances(responses, study.responses)
        if "run" in responses.coords and "repetition" not in responses.coords and not is_scored:
            responses = responses.assign_coords(repetition=responses["run"])
        responses = folded(responses)
        if is_scored:
            responses = presentations.with_even_repetitions(responses, known, study, problems)
            responses = in_stimulus_order(responses)
            with problems.gathering():
                responses = presentations.with_groups(responses, known, study, problems)
            if not problems:
                responses = presentations.with_copies_together(responses, sounds)
            with problems.gathering():
                design_of(responses)
        responses = targets.scorable(in_time(responses, study, sounds))
        responses = targets.with_one_spelling(responses, study.primary)
    problems.raise_any()
    assert files
    paths = {sound.id: files.paths[sound.id] for sound in sounds}
    return Assembly(study, paths, sounds, responses.assign_attrs(score_over="targets"))


def _read(study: StudyFile, problems: Problems) -> xr.DataArray:
    path, part = file_and_part(study.responses)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        form = "arrays"
    elif path.is_dir():
        form = "a folder of images"
    else:
        form = "an image" if ".nii" in map(str.lower, path.suffixes) else "a table"
    for key in sorted(study.model_fields_set & _FORMS_OF_KEY.keys()):
        if form not in _FORMS_OF_KEY[key]:
            problems.append(
                f"`{key}` applies to responses in {' or '.join(_FORMS_OF_KEY[key])}, and "
                f"{path.name} holds {form}. Remove the key."
            )
    if study.primary and study.timecourse:
        problems.append("`primary` asks for a hierarchy, which a [timecourse] has not. Remove one.")

    table = study.presentations
    rows = presentation_labels(Table(table, STIMULUS_COLUMN)) if table else None
    if form == "arrays":
        return from_arrays(study.responses, study.axes, rows)
    if form == "a table":
        return from_table(study, problems)
    if part:
        raise HeschlError(f"{path.name} has no part #{part}. Leave that out.")
    from heschl_benchmarks.studies.volumes import from_images

    return from_images(path, study, rows)
