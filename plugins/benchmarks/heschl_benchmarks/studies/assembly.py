"""From a study file to its sounds and responses, with every problem that shows on the way."""

from dataclasses import dataclass
from pathlib import Path

import xarray as xr

from heschl.audio.folders import matched, readable_sounds, sound_files
from heschl.audio.sounds import Sound
from heschl.files.arrays import ARRAY_SUFFIXES
from heschl.files.paths import file_and_part
from heschl.files.settings import validated
from heschl.files.table import STIMULUS_COLUMN, Table
from heschl.problems import Problems
from heschl.responses import design_of
from heschl_benchmarks.studies import presentations, targets
from heschl_benchmarks.studies.from_arrays import from_arrays
from heschl_benchmarks.studies.from_table import from_table, presentation_labels
from heschl_benchmarks.studies.long_form import folded
from heschl_benchmarks.studies.moments import in_time
from heschl_benchmarks.studies.study_file import StudyFile, study_keys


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
    files: dict[str, Path] = {}
    with problems.gathering():
        files = sound_files(study.stimuli)
    sounds = readable_sounds(files, problems)
    with problems.gathering():
        responses = _read(study, list(files), problems)
        typed = responses["stimulus_id"].values.tolist()
        ids = list(files or dict.fromkeys(typed))
        own = matched(typed, ids, study.responses, problems)
        responses = responses.assign_coords(stimulus_id=("presentation", own))
        with problems.gathering():
            responses = targets.with_names(responses, study.targets)
        if "run" in responses.coords and "repetition" not in responses.coords and not is_scored:
            responses = responses.assign_coords(repetition=responses["run"])
        responses = folded(
            responses if "neuroid_id" in responses.coords else targets.with_names(responses, None)
        )
        if is_scored:
            responses = presentations.with_even_repetitions(responses, ids, study, problems)
            with problems.gathering():
                responses = presentations.with_groups(responses, ids, study, problems)
            with problems.gathering():
                design_of(responses)
        responses = targets.scorable(in_time(responses, study, sounds))
        responses = targets.with_one_spelling(responses, study.primary)
    problems.raise_any()
    return Assembly(study, files, sounds, responses.assign_attrs(score_over="targets"))


def _read(study: StudyFile, ids: list[str], problems: Problems) -> xr.DataArray:
    path, _ = file_and_part(study.responses)
    table = study.presentations
    rows = presentation_labels(Table(table, STIMULUS_COLUMN)) if table else None
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return from_arrays(study.responses, study.axes, rows)
    if path.is_dir() or ".nii" in map(str.lower, path.suffixes):
        from heschl_benchmarks.studies.volumes import from_images

        return from_images(path, study, rows, ids, problems)
    return from_table(study.responses, problems)
