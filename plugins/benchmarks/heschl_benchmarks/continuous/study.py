"""A study of continuous fMRI as a benchmark."""

from dataclasses import astuple, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from heschl import (
    Benchmark,
    Context,
    Estimate,
    Evaluation,
    HeschlError,
    Model,
    SimilarityMetric,
    Sound,
)
from heschl.audio import duration
from heschl.errors import Problems, some_of
from heschl.fingerprints import digest, digest_array, file_sha256
from heschl.io import natural_order, validated
from heschl_benchmarks.continuous.regressors import regressors
from heschl_benchmarks.continuous.runs import Run, read_run, samples_of
from heschl_benchmarks.continuous.study_file import ContinuousFile, volume_keys
from heschl_benchmarks.continuous.windows import Window, audio_digest, windows_of
from heschl_benchmarks.studies.study_file import PROTOCOL, study_keys
from heschl_benchmarks.studies.volumes import Voxels
from heschl_metrics.grouping import Grouping

_NOTE = (
    "Each run is scored with layers, and any penalties, that were chosen on other runs. Scores "
    "are uncorrected for noise."
)
_ABOVE_CHANCE = "A score is the similarity less its mean at shifts in time, so 0 means unrelated."


@dataclass(frozen=True)
class _Subject:
    runs: list[Run]
    voxels: Voxels


@dataclass(frozen=True)
class _Contents:
    paths: dict[str, Path]
    """The sounds that are played."""
    windows: dict[str, list[Window]]
    subjects: dict[str, _Subject]

    @property
    def runs(self) -> list[Run]:
        return [run for subject in self.subjects.values() for run in subject.runs]

    @property
    def notes(self) -> list[str]:
        notes = (note for subject in self.subjects.values() for note in subject.voxels.notes)
        return list(dict.fromkeys(notes))

    @cached_property
    def audio_of(self) -> dict[str, str]:
        """By id, a digest of the samples."""
        return {name: audio_digest(own) for name, own in self.windows.items()}


class ContinuousStudy(Benchmark):
    """One subject's voxels are in memory at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def stimuli(self) -> list[Sound]:
        return [window.sound for own in self._contents.windows.values() for window in own]

    def audio_checksums(self) -> set[str]:
        return set(map(file_sha256, self._contents.paths.values()))

    def fingerprint(self) -> str:
        return self._fingerprint

    def inventory(self) -> dict[str, Any]:
        contents, timings = self._contents, dict[str, list[str]]()
        for run in contents.runs:
            timings.setdefault(run.timing.description, []).append(run.keys.bold.name)
        subjects = contents.subjects.values()
        return {
            "sounds": len(contents.paths),
            "subjects": len(subjects),
            "runs": len(contents.runs),
            "scans that count": sum(int(run.kept.sum()) for run in contents.runs),
            "voxels": sum(_bold(subject)[1].sizes["neuroid"] for subject in subjects),
            "timing": "; ".join(f"{some_of(runs, 2)}: {how}" for how, runs in timings.items()),
            "notes": contents.notes,
        }

    def evaluate(self, model: Model, metric: Any, context: Context) -> Evaluation:
        from heschl_benchmarks.continuous.summary import summarised
        from heschl_metrics.ridge.r2 import BOOTSTRAP_STRETCH

        contents, subjects = self._contents, self._contents.subjects
        samples = iter(samples_of(contents.runs, contents.audio_of))
        scored = [
            self._score(name, subject, [next(samples) for _ in subject.runs], metric, context)
            for name, subject in subjects.items()
        ]
        runs = xr.concat([own for own, _ in scored], "run", join="outer")
        runs = runs.sel(
            area=list(dict.fromkeys(area for own, _ in scored for area in own["area"].values))
        )
        voxels = xr.concat([own for _, own in scored], "target")
        grid = (
            next(iter(subjects.values())).voxels.grid
            if len(subjects) == 1 and "score" in voxels
            else {}
        )
        detail = runs.isel(sample=0)
        detail = detail.merge(voxels).assign_attrs(grid) if "score" in voxels else detail
        covered = sum(len(subject.voxels.labels["i"]) for subject in subjects.values())
        counts = {
            "targets": voxels.sizes["target"],
            "targets left out": covered - voxels.sizes["target"],
        }
        is_similarity = isinstance(metric, SimilarityMetric)
        evaluation = summarised(runs, 1 if is_similarity else BOOTSTRAP_STRETCH)
        notes = [_ABOVE_CHANCE, _NOTE] if is_similarity else [_NOTE]
        return evaluation.model_copy(update={"detail": detail}).adding(
            *notes, *contents.notes, extras={name: Estimate.of(n) for name, n in counts.items()}
        )

    def _score(
        self, name: str, subject: _Subject, samples: list[np.ndarray], metric: Any, context: Context
    ) -> tuple[xr.Dataset, xr.Dataset]:
        """The subject's values by run, and by voxel."""
        from heschl_benchmarks.continuous.held_out import RunData, by_encoding, by_similarity

        bold, labels = _bold(subject)
        regions = Grouping(labels.assign_attrs(score_over="targets")).groups
        layers = [regressors(context, self._contents.windows, run) for run in subject.runs]
        runs = list(map(RunData, subject.runs, [[*own.values()] for own in layers], bold, samples))
        if isinstance(metric, SimilarityMetric):
            found = by_similarity(metric, runs, list(regions.values()))
        else:
            found = by_encoding(metric, runs, list(regions.values()), self._contents.audio_of)
        by_run = xr.Dataset(
            {
                "forced": (("run", "sample", "area", "layer"), found.forced),
                "chosen": (("run", "sample", "area"), found.chosen),
            },
            {
                "area": list(regions),
                "layer": list(layers[0]),
                "run_subject": ("run", [name] * len(bold)),
            },
        )
        coords = {label: ("target", own.values) for label, own in labels.coords.items()}
        return by_run, xr.Dataset(
            found.voxels, coords | {"subject": ("target", [name] * labels.sizes["neuroid"])}
        )

    @cached_property
    def _contents(self) -> _Contents:
        """All problems are raised together."""
        problems, subjects = Problems(), {}
        study = validated(ContinuousFile, study_keys(self._path), self._path, problems)
        files = study.sound_files()
        length_of = cache(lambda name: duration(files.paths[name]))
        problems.extend(study.faults())
        for name in dict.fromkeys(keys.subject for keys in study.runs):
            own, runs = [keys for keys in study.runs if keys.subject == name], []
            for keys in own:
                with problems.gathering():
                    runs.append(read_run(keys, study, files, length_of))
            if len(own) < 2:
                problems.append(f"{own[0].bold} is its subject's only run, and two are needed.")
            with problems.gathering():
                subjects[name or "all"] = _Subject(
                    runs, Voxels(volume_keys(own, study), own[0].bold)
                )
        problems.raise_any()

        events = (event for own in subjects.values() for run in own.runs for event in run.events)
        paths = {name: files.paths[name] for name in natural_order(event.sound for event in events)}
        windows = {
            name: list(windows_of(name, path, length_of(name), study.channel, files.full_scale_db))
            for name, path in paths.items()
        }
        contents = _Contents(paths, windows, subjects)
        _ = contents.audio_of  # reads every sound, so that a bad one is named now
        return contents

    @cached_property
    def _fingerprint(self) -> str:
        subjects = self._contents.subjects
        runs = [
            [name, file_sha256(run.keys.bold), [*map(astuple, run.events)]]
            + [
                digest_array(np.asarray(array))
                for array in (run.times, run.kept, run.confounds)
                if array is not None
            ]
            for name, subject in subjects.items()
            for run in subject.runs
        ]
        voxels = [
            [subject.voxels.labels.get(label) for label in ("neuroid_id", "region")]
            for subject in subjects.values()
        ]
        return digest(PROTOCOL, self._contents.audio_of, runs, voxels)


def _bold(subject: _Subject) -> tuple[list[np.ndarray], xr.DataArray]:
    """Each run's cleaned, z-scored scans, and the labels of the voxels that vary in every run."""
    cleaned, usable = [], np.ones(len(subject.voxels.labels["i"]), bool)
    for run in subject.runs:
        values = subject.voxels.read(run.keys.bold)
        usable &= np.isfinite(values).all(axis=0)
        cleaned.append(run.cleaned(np.where(usable, values, 0)))
        usable &= cleaned[-1].any(axis=0)
    if not usable.any():
        raise HeschlError(
            f"No voxel varies and is complete in all runs beside {subject.runs[0].keys.bold}."
        )
    labels = subject.voxels.labelled(np.empty((0, len(usable))), {}).isel(neuroid=usable)
    return [own[:, usable] / own[:, usable].std(axis=0) for own in cleaned], labels
