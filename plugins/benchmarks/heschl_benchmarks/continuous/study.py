"""A study of continuous fMRI as a benchmark."""

from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from heschl.audio.durations import duration
from heschl.audio.folders import sound_files
from heschl.audio.sounds import Sound
from heschl.contracts.benchmark import Benchmark, Context
from heschl.contracts.metric import SimilarityMetric
from heschl.contracts.model import Model
from heschl.errors import HeschlError
from heschl.evaluation import Estimate, Evaluation
from heschl.files.names import repeated
from heschl.files.settings import validated
from heschl.fingerprints.digests import digest, digest_array, file_sha256
from heschl.problems import Problems
from heschl_benchmarks.continuous.regressors import Window, regressors, windows_of
from heschl_benchmarks.continuous.runs import Run, read_run
from heschl_benchmarks.continuous.study_file import ContinuousFile
from heschl_benchmarks.studies.study_file import VolumeKeys, study_keys
from heschl_benchmarks.studies.volumes import Voxels
from heschl_metrics.grouping import Grouping

_NOTE = (
    "Each run is scored with layers, and any penalties, that were chosen on other runs. Scores "
    "are uncorrected for noise."
)


@dataclass(frozen=True)
class _Subject:
    runs: list[Run]
    voxels: Voxels


class ContinuousStudy(Benchmark):
    """One subject's voxels are in memory at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def stimuli(self) -> list[Sound]:
        return [window.sound for own in self._windows.values() for window in own]

    def audio_checksums(self) -> set[str]:
        return set(map(file_sha256, self._contents[0].values()))

    def fingerprint(self) -> str:
        return self._fingerprint

    def inventory(self) -> dict[str, Any]:
        files, subjects = self._contents
        runs = [run for subject in subjects.values() for run in subject.runs]
        return {
            "sounds": len(files),
            "subjects": len(subjects),
            "runs": len(runs),
            "scans that count": sum(int(run.kept.sum()) for run in runs),
            "voxels": sum(_bold(subject)[1].sizes["neuroid"] for subject in subjects.values()),
        }

    def evaluate(self, model: Model, metric: Any, context: Context) -> Evaluation:
        from heschl_benchmarks.continuous.summary import summarised

        subjects = self._contents[1]
        scored = [self._score(name, subject, metric, context) for name, subject in subjects.items()]
        runs = xr.concat([own for own, _ in scored], "run", join="outer")
        runs = runs.sel(
            area=list(dict.fromkeys(at for own, _ in scored for at in own["area"].values))
        )
        voxels = xr.concat([own for _, own in scored], "target")
        grid = (
            next(iter(subjects.values())).voxels.grid
            if len(subjects) == 1 and "score" in voxels
            else {}
        )
        detail = runs.merge(voxels).assign_attrs(grid) if "score" in voxels else runs
        covered = sum(len(subject.voxels.labels["i"]) for subject in subjects.values())
        counts = {
            "targets": voxels.sizes["target"],
            "targets left out": covered - voxels.sizes["target"],
        }
        evaluation = summarised(runs).model_copy(update={"detail": detail})
        return evaluation.adding(
            _NOTE, extras={name: Estimate.of(at) for name, at in counts.items()}
        )

    def _score(
        self, name: str, subject: _Subject, metric: Any, context: Context
    ) -> tuple[xr.Dataset, xr.Dataset]:
        """The subject's values by run, and by voxel."""
        from heschl_benchmarks.continuous.held_out import by_ridge, by_similarity

        bold, labels = _bold(subject)
        regions = Grouping(labels.assign_attrs(score_over="targets")).groups
        layers = [
            {layer: run.cleaned(x) for layer, x in regressors(context, self._windows, run).items()}
            for run in subject.runs
        ]
        data = [list(own.values()) for own in layers], bold, list(regions.values())
        found = (
            by_similarity(metric, *data)
            if isinstance(metric, SimilarityMetric)
            else by_ridge(metric.device, *data)
        )
        by_run = xr.Dataset(
            {
                "forced": (("run", "area", "layer"), found.forced),
                "chosen": (("run", "area"), found.chosen),
            },
            {
                "area": list(regions),
                "layer": list(layers[0]),
                "run_subject": ("run", [name] * len(bold)),
            },
        )
        coords = {at: ("target", own.values) for at, own in labels.coords.items()}
        return by_run, xr.Dataset(
            found.voxels, coords | {"subject": ("target", [name] * labels.sizes["neuroid"])}
        )

    @cached_property
    def _contents(self) -> tuple[dict[str, Path], dict[str, _Subject]]:
        """The sounds that are played, and the subjects. All problems are raised together."""
        problems, lengths, subjects = Problems(), {}, {}
        study = validated(ContinuousFile, study_keys(self._path), self._path, problems)
        files = sound_files(study.stimuli)
        for name, path in files.items():
            lengths[name] = np.inf
            with problems.gathering():
                lengths[name] = duration(path)
        if twice := repeated(str(keys.bold) for keys in study.runs):
            problems.append(f"{twice[0]} is named by several runs, so none would be held out.")
        for name in dict.fromkeys(keys.subject for keys in study.runs):
            own, runs = [keys for keys in study.runs if keys.subject == name], []
            for keys in own:
                with problems.gathering():
                    runs.append(read_run(keys, study, lengths))
            if len(own) < 2:
                problems.append(f"{own[0].bold} is its subject's only run, and two are needed.")
            with problems.gathering():
                stated = {
                    at: getattr(own[0], at) or getattr(study, at) for at in VolumeKeys.model_fields
                }
                subjects[name or "all"] = _Subject(runs, Voxels(VolumeKeys(**stated), own[0].bold))
        problems.raise_any()
        played = {
            event.sound for at in subjects.values() for run in at.runs for event in run.events
        }
        return {name: path for name, path in files.items() if name in played}, subjects

    @cached_property
    def _windows(self) -> dict[str, list[Window]]:
        return {
            name: [*windows_of(name, at, duration(at))] for name, at in self._contents[0].items()
        }

    @cached_property
    def _fingerprint(self) -> str:
        files, subjects = self._contents
        runs = [
            [name, file_sha256(run.keys.bold), [*map(astuple, run.events)]]
            + [
                digest_array(np.asarray(at))
                for at in (run.times, run.kept, run.confounds)
                if at is not None
            ]
            for name, subject in subjects.items()
            for run in subject.runs
        ]
        voxels = [
            [at.voxels.labels.get(label) for label in ("neuroid_id", "region")]
            for at in subjects.values()
        ]
        return digest({name: file_sha256(path) for name, path in files.items()}, runs, voxels)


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
