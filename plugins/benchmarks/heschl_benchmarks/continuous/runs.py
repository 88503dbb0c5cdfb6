"""One run: when its sounds played, which scans count, and what is cleaned from them."""

import json
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heschl.audio.folders import matched
from heschl.errors import HeschlError, some_of
from heschl.files.table import STIMULUS_COLUMN, Table
from heschl.problems import Problems
from heschl_benchmarks.confounds import read_confounds
from heschl_benchmarks.continuous.study_file import ContinuousFile, RunKeys
from heschl_benchmarks.studies.volumes import image_stem, open_image

RAMP_SECONDS = 6
_FEWEST_SCANS = 8
_PLAUSIBLE_TR = (0.05, 30)
_IN_SECONDS = {"sec": 1, "msec": 1e-3, "usec": 1e-6}


@dataclass(frozen=True)
class Event:
    """A sound, or its first so many seconds."""

    sound: str
    onset: float
    seconds: float


@dataclass(frozen=True)
class Run:
    """Times are in seconds from the start of the first scan."""

    keys: RunKeys
    events: list[Event]
    times: NDArray[np.float64]
    kept: NDArray[np.bool_]
    """The scans within blocks, less each block's first 6 s."""
    confounds: NDArray[np.float64] | None

    def cleaned(self, values: NDArray[Any]) -> NDArray[np.float32]:
        """The kept rows of `(scan, column)`, less trend, confounds and mean.

        Activations lose what the voxels lose, or they would vary where no voxel could.
        """
        from nilearn import signal

        with warnings.catch_warnings(action="ignore"):
            rest = signal.clean(
                values - values[0], confounds=self.confounds, standardize=None, filter=False
            )
        return np.asarray(rest[self.kept] - rest[self.kept].mean(axis=0), np.float32)


def read_run(keys: RunKeys, study: ContinuousFile, lengths: Mapping[str, float]) -> Run:
    """All but the images' voxels. `lengths` has each sound's seconds."""
    image = open_image(keys.bold)
    if image.ndim != 4:
        raise HeschlError(
            f"{keys.bold} has the shape {image.shape}, and a run has four dimensions."
        )
    scans, tr = image.shape[3], study.tr or _repetition_time(keys.bold, image.header)
    events, times = (
        _events(keys.events, lengths, scans * tr),
        (np.arange(scans) + study.slice_time_ref) * tr,
    )
    kept, start, end = np.zeros(scans, bool), 0.0, -np.inf
    for event in sorted(events, key=lambda event: event.onset):
        start = event.onset if event.onset - end > study.block_gap else start
        end = max(end, event.onset + event.seconds)
        kept |= (times >= start + RAMP_SECONDS) & (times <= end)
    if kept.sum() < _FEWEST_SCANS:
        raise HeschlError(
            f"Only {kept.sum()} scans of {keys.bold} lie over {RAMP_SECONDS} s into a block of "
            "sound. Raise `block_gap`; or for brief sounds, give each one's `responses`."
        )
    table = keys.confounds
    confounds = read_confounds(table, study.confound_columns, scans) if table else None
    return Run(keys, events, times, kept, confounds)


def _repetition_time(path: Path, header: Any) -> float:
    """BIDS's sidecar has the last word, since converters often leave 1 in the header."""
    sidecar = path.with_name(f"{image_stem(path)}.json")
    seconds = float(header.get_zooms()[3]) * _IN_SECONDS.get(header.get_xyzt_units()[1], 0)
    with suppress(OSError, ValueError, KeyError, TypeError):
        seconds = float(json.loads(sidecar.read_bytes())["RepetitionTime"])
    if not _PLAUSIBLE_TR[0] <= seconds <= _PLAUSIBLE_TR[1]:
        raise HeschlError(f"{path} states no repetition time with its unit. Add `tr`, in seconds.")
    return seconds


def _events(path: Path, lengths: Mapping[str, float], run_seconds: float) -> list[Event]:
    table, problems = Table(path, ("onset",)), Problems()
    names = table.texts(table.required("stim_file", *STIMULUS_COLUMN))
    played = [row for row, name in enumerate(names) if name.lower() not in ("", "n/a", "na")]
    sounds = matched((names[row] for row in played), lengths, path, problems)
    onsets, column = table.numbers([table.required("onset")])[played, 0], table.column("duration")
    durations = np.zeros(len(played)) if column is None else table.numbers([column])[played, 0]
    if outside := [
        table.lines[row] for row, at in zip(played, onsets, strict=True) if not at < run_seconds
    ]:
        problems.append(
            f"In {path}, the onset on line {some_of(outside)} is missing, or after the run's "
            f"{run_seconds:g} s. Give onsets in seconds, and check `tr`."
        )
    problems.raise_any()
    return [
        Event(sound, onset, min(duration, lengths[sound]) if duration > 0 else lengths[sound])
        for sound, onset, duration in zip(sounds, onsets.tolist(), durations.tolist(), strict=True)
    ]
