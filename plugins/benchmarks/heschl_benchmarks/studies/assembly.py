"""From a study file to its sounds and responses, with every problem that shows on the way."""

from dataclasses import dataclass
from pathlib import Path

import xarray as xr

from heschl import Sound
from heschl.audio import SoundFiles
from heschl.contracts import design_of, in_stimulus_order
from heschl.errors import Problems
from heschl.io import (
    natural_order,
    validated,
)
from heschl_benchmarks.studies import presentations, targets
from heschl_benchmarks.studies.long_form import folded
from heschl_benchmarks.studies.moments import in_time
from heschl_benchmarks.studies.readers import read_responses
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
    files = None
    with problems.gathering():
        files = SoundFiles(study.stimuli, study.channel)
    sounds = files.readable(files.main, problems) if files else []

    with problems.gathering():
        if study.primary and study.timecourse:
            problems.append(
                "`primary` asks for a hierarchy, which a [timecourse] has not. Remove one."
            )
        responses = read_responses(study, problems)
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
