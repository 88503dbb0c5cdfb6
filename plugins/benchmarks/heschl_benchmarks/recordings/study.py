"""A study of continuous recordings as a benchmark."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import astuple, dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from heschl import (
    Benchmark,
    Context,
    Estimate,
    Evaluation,
    HeschlError,
    Model,
    NotApplicableError,
    Pooling,
    Sound,
    progress,
)
from heschl.audio import duration
from heschl.errors import Problems, some_of
from heschl.fingerprints import digest, file_sha256
from heschl.io import natural_order, repeated, validated
from heschl_benchmarks.continuous.windows import Window, audio_digest, windows_of
from heschl_benchmarks.recordings.folds import GAP_SECONDS, Folds, Timeline
from heschl_benchmarks.recordings.runs import Run, recorded_run, runs_in_array
from heschl_benchmarks.recordings.study_file import FitKeys, RecordingFile, StoryFile
from heschl_benchmarks.recordings.summary import PLACE, labelled, summarised
from heschl_benchmarks.studies.moments import with_start
from heschl_benchmarks.studies.parts import Part
from heschl_benchmarks.studies.sources import Sources
from heschl_benchmarks.studies.study_file import PROTOCOL, study_keys

_NOT_CAUSAL = (
    "A frame of the model may hear the sound that follows it, so the response functions' "
    "latencies mean little. Add causal = true to the study."
)
_STORED = "These activations were computed elsewhere, so Heschl can't say whether they are causal."


@dataclass(frozen=True)
class _Contents:
    keys: FitKeys
    runs: list[Run]
    paths: dict[str, Path]
    channel: int | None
    full_scale_db: float | None
    targets: Path | None = None

    @cached_property
    def windows(self) -> dict[str, list[Window]]:
        played = natural_order(event.sound for run in self.runs for event in run.events)
        paths = {name: self.paths[name] for name in played}
        return {
            name: list(windows_of(name, path, duration(path), self.channel, self.full_scale_db))
            for name, path in paths.items()
        }

    @cached_property
    def audio_of(self) -> dict[str, str]:
        return {name: audio_digest(own) for name, own in self.windows.items()}

    @cached_property
    def subjects(self) -> dict[str, tuple[list[Run], Folds]]:
        runs: dict[str, list[Run]] = {}
        for run in self.runs:
            runs.setdefault(run.subject, []).append(run)
        return {name: (own, Folds(own, self.audio_of)) for name, own in runs.items()}

    @cached_property
    def channels(self) -> xr.DataArray:
        every = pd.concat(run.channels.assign(subject=run.subject) for run in self.runs)
        return labelled(every.drop_duplicates(["subject", "neuroid_id"]), self.targets)

    @property
    def notes(self) -> list[str]:
        keys, ways = self.keys, {folds.by_runs for _, folds in self.subjects.values()}
        held_out = [
            "whole runs" if way else f"blocks of sound, {GAP_SECONDS} s apart"
            for way in sorted(ways)
        ]
        edges = [
            f"{side} {edge:g} Hz" for side, edge in zip(("above", "below"), keys.band, strict=False)
        ]
        method = (
            f"Lags run from {keys.lags[0]:g} to {keys.lags[1]:g} s, at {keys.bin_rate} bins a "
            "second. The recording is "
            f"{'filtered to ' + ' and '.join(edges) if edges else 'not filtered'}. The folds are "
            f"{', or '.join(held_out)}."
        )
        notes = [method, *dict.fromkeys(note for run in self.runs for note in run.notes)]
        if bad := sum(np.ptp(run.bad_times, axis=1).sum() for run in self.runs):
            notes.append(f"Segments that are marked as bad are left out: {bad:.4g} s.")
        return notes


class RecordingStudy(Benchmark):
    """Its recordings and activations wait on disk, and about a minute of each is in memory."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def stimuli(self) -> list[Sound]:
        return [window.sound for own in self._contents.windows.values() for window in own]

    def audio_checksums(self) -> set[str]:
        return {file_sha256(self._contents.paths[name]) for name in self._contents.windows}

    def fingerprint(self) -> str:
        return self._fingerprint

    def inventory(self) -> dict[str, Any]:
        contents = self._contents
        return {
            "sounds": len(contents.windows),
            "subjects": len(contents.subjects),
            "runs": len(contents.runs),
            "targets": contents.channels.sizes["neuroid"],
            "seconds of sound": round(
                sum(own.seconds for run in contents.runs for own in run.events)
            ),
            "notes": contents.notes,
        }

    def evaluate(self, model: Model, metric: Any, context: Context) -> Evaluation:
        from heschl_benchmarks.recordings.agreement import agreement
        from heschl_benchmarks.recordings.features import Features
        from heschl_benchmarks.recordings.pieces import pieces_of
        from heschl_benchmarks.recordings.scratch import Scratch
        from heschl_benchmarks.recordings.subjects import Subject

        contents, is_stored = self._contents, not model.describe().card.verified
        keys, timeline = contents.keys, Timeline(contents.runs, contents.audio_of)
        windows = self._stored_windows(context) if is_stored else contents.windows
        subjects, scores = {}, []
        with closing(Scratch()) as scratch:
            features = Features(context, windows, keys, scratch, is_stored=is_stored)
            for name, (runs, folds) in contents.subjects.items():
                subject = subjects[name] = Subject(scratch)
                for run in progress.track(runs, "Reading runs"):
                    subject.add(run.channels, pieces_of(run, keys, folds, timeline, scratch))
                if (own := subject.scored(features, keys, metric)) is not None:
                    scores.append(
                        own.assign_coords(subject=("target", [name] * own.sizes["target"]))
                    )
            alike = agreement(subjects, contents.audio_of, scratch)
        if not scores:
            raise HeschlError(
                f"No channel of {self._path} varies in enough good time to fit and to test. A bin "
                "counts only if all the sound within its lags is of one fold, so shorter `lags` "
                "may help."
            )
        joined = _side_by_side(scores).assign_coords(lag=np.array(keys.lag_bins) / keys.bin_rate)
        found = summarised(joined, alike, contents.targets)
        scored = found.detail.sizes["target"]
        counts = {
            "targets": scored,
            "targets left out": contents.channels.sizes["neuroid"] - scored,
        }
        notes = [_STORED] if is_stored else [] if keys.causal else [_NOT_CAUSAL]
        left_out = np.setdiff1d(contents.channels["neuroid_id"], found.detail["target"]).tolist()
        if left_out:
            notes.append(
                "Channels that are flat, or good for too short a time, are left out: "
                f"{some_of(left_out)}."
            )
        extras = {name: Estimate.of(count) for name, count in counts.items()}
        return found.adding(*contents.notes, *notes, extras=extras)

    def _stored_windows(self, context: Context) -> dict[str, list[Window]]:
        """Stored activations may be of the exported windows, or of the whole sounds."""
        contents = self._contents
        with suppress(NotApplicableError):
            longest = max(contents.windows.values(), key=len)[0].sound
            context.activations([longest], Pooling("series", contents.keys.bin_rate))
            return contents.windows
        whole = {}
        for name, own in contents.windows.items():
            sound = Sound.from_file(contents.paths[name], name, channel=contents.channel)
            seconds = own[-1].used[1]
            whole[name] = [Window(name, sound, 0, seconds, (0, seconds))]
        return whole

    def _read(self, problems: Problems) -> _Contents:
        study = validated(RecordingFile, study_keys(self._path), self._path, problems)
        files, runs = study.sound_files(), []
        length_of: Callable[[str], float] = cache(lambda name: duration(files.paths[name]))
        if twice := repeated(str(keys.recording) for keys in study.runs):
            problems.append(f"{some_of(twice)} is named by several runs. Name each once.")
        for keys in study.runs:
            with problems.gathering():
                runs.append(recorded_run(keys, study, files, length_of))
        return _Contents(
            study, runs, files.paths, study.channel, files.full_scale_db, study.targets
        )

    @cached_property
    def _contents(self) -> _Contents:
        """All problems are raised together."""
        problems = Problems()
        contents = self._read(problems)
        problems.raise_any()
        _ = contents.subjects, contents.channels  # each can name a fault
        return contents

    @cached_property
    def _fingerprint(self) -> str:
        contents = self._contents
        runs = [
            [
                run.subject,
                run.open().fingerprint(),
                run.channels.index.tolist(),
                [astuple(event) for event in run.events],
                run.bad_times.tolist(),
            ]
            for run in contents.runs
        ]
        labels = {
            str(name): own.values.astype(str).tolist()
            for name, own in contents.channels.coords.items()
            if name not in PLACE
        }
        settings = contents.keys.model_dump(include=set(FitKeys.model_fields))
        return digest(PROTOCOL, contents.audio_of, runs, labels, settings)


class StoryStudy(RecordingStudy):
    """Time courses of long sounds, from tables or arrays. One file is in memory at a time."""

    def _read(self, problems: Problems) -> _Contents:
        sources, runs = Sources(self._path, StoryFile), list[Run]()
        study, files = sources.study, sources.sounds.files
        assert isinstance(study, StoryFile)
        if study.groups is not None or study.primary:
            problems.append("Response functions take no `groups` and no `primary`. Remove them.")

        @lru_cache(1)
        def timed(number: int) -> tuple[xr.DataArray, float]:
            assert study.timecourse
            part: Part = sources.parts[number]
            return with_start(sources.responses(part), study.timecourse, part.path)

        for number in range(len(sources.parts) if files else 0):
            with sources.problems.gathering():
                assert study.timecourse
                assert files
                start = timed(number)[1]
                sources.problems.raise_any()
                read = partial(lambda own: timed(own)[0], number)
                runs += runs_in_array(
                    read, study.timecourse.rate, start, lambda name: duration(files.paths[name])
                )
        problems += sources.problems
        paths, full_scale_db = (files.paths, files.full_scale_db) if files else ({}, None)
        return _Contents(study, runs, paths, study.channel, full_scale_db)


def _side_by_side(subjects: list[xr.Dataset]) -> xr.Dataset:
    """A label that only some subjects' channels have is empty for the others."""
    every = {
        name for own in subjects for name, coord in own.coords.items() if coord.dims == ("target",)
    }
    filled = [
        own.assign_coords(
            {
                name: ("target", [np.nan if name in PLACE else ""] * own.sizes["target"])
                for name in every - own.coords.keys()
            }
        )
        for own in subjects
    ]
    return xr.concat(filled, "target", join="outer")
