"""The scorer: one model, one benchmark and one metric give one stored result."""

from __future__ import annotations

import platform
import time
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from heschl import registry, store
from heschl.arguments import digest_arguments
from heschl.candidate import Candidate
from heschl.contracts.benchmark import Benchmark
from heschl.contracts.model import MEAN, Pooling
from heschl.data.manifest import read_manifest
from heschl.errors import HeschlError, NotApplicableError, blame
from heschl.evaluation import Evaluation
from heschl.fingerprints.digests import digest, library_versions
from heschl.fingerprints.source import digest_source
from heschl.loading import load_benchmark, load_metric, metric_for
from heschl.plugins import module_of
from heschl.result import Dependency, Provenance, Result

if TYPE_CHECKING:
    import xarray as xr

    from heschl.audio.sounds import Sound

_SCORING_LIBRARIES = ("numpy", "scikit-learn", "scipy", "soundfile", "torch")
_UNVERIFIED = "Unverified: these activations were computed outside Heschl."


def activations_of(
    candidate: Candidate, sounds: Sequence[Sound], pooling: Pooling
) -> dict[str, xr.DataArray]:
    """Through the cache. Hugging Face's encoders get quicker kernels; users' code is left alone."""
    from heschl.extraction import extract_sounds
    from heschl.products import QuickLinearLayers

    with QuickLinearLayers() if "transformers" in candidate.entry.libraries else nullcontext():
        return extract_sounds(candidate, sounds, pooling)


class Run:
    """One scoring. It is also the context that the benchmark is given."""

    def __init__(self, candidate: Candidate, benchmark: Benchmark, metric: str | None) -> None:
        self._candidate = candidate
        self._benchmark = benchmark
        self._metric = metric_for(benchmark.card, metric)
        self._dependencies: list[Dependency] = []
        self.reused = False
        """Whether `score` found the result in the store."""
        kind, wanted = candidate.entry.card.kind, benchmark.card.model_kind
        if kind != wanted:
            raise HeschlError(
                f"{benchmark.card.name} scores {wanted} models, and {candidate.name} is a {kind} "
                "model. `heschl list benchmarks` shows the others."
            )

    def score(self) -> Result:
        """The stored result if nothing has changed since; otherwise a new one, which is stored."""
        stored = self.stored()
        self.reused = stored is not None
        return stored or store.save(self._compute())

    @property
    def key(self) -> str | None:
        """The key that its result will have, if that can be known before scoring."""
        return self._key() if self._reusable else None

    def stored(self) -> Result | None:
        """The stored result, under the model's present name, if it is still current."""
        stored, candidate = self._current(), self._candidate
        if stored is None or (stored.model, stored.model_card) == (candidate.name, candidate.card):
            return stored
        provenance = stored.provenance.model_copy(update=self._request())
        update = {"model": candidate.name, "model_card": candidate.card, "provenance": provenance}
        return store.save(stored.model_copy(update=update))

    def activations(
        self, sounds: Sequence[Sound], pooling: Pooling = MEAN
    ) -> dict[str, xr.DataArray]:
        """See `Context.activations`."""
        return activations_of(self._candidate, sounds, pooling)

    def result(self, benchmark: str, metric: str | None = None) -> Result:
        """See `Context.result`."""
        result = Run(self._candidate, load_benchmark(benchmark), metric).score()
        self._dependencies.append(
            Dependency(benchmark=benchmark, metric=result.metric, key=result.key)
        )
        return result

    @cached_property
    def _data_fingerprint(self) -> str | None:
        own = self._benchmark.fingerprint()
        return None if own is None else digest(own, sorted(self._data_checksums))

    @cached_property
    def _data_checksums(self) -> set[str]:
        datasets = registry.installed().datasets
        manifests = (datasets[name].manifest for name in self._benchmark.card.datasets)
        return {file.sha256 for path in manifests for file in read_manifest(path) if file.sha256}

    @cached_property
    def _code_fingerprint(self) -> str | None:
        entries = [entry for entry in (self._metric, self._benchmark.entry) if entry]
        modules = [__name__, type(self._benchmark).__module__]
        sources = [
            digest_source(at) for at in (*modules, *(module_of(at.factory) for at in entries))
        ]
        if None in sources or not all(isinstance(entry.factory, str) for entry in entries):
            return None
        calls = [(entry.factory, digest_arguments(entry.options)) for entry in entries]
        return digest(sources, calls, library_versions(_SCORING_LIBRARIES))

    @cached_property
    def _trained_on_stimuli(self) -> bool:
        model, benchmarks = self._candidate.card, registry.installed().benchmarks
        declared = {at for name in model.trained_on for at in benchmarks[name].card.datasets}
        return (
            self._benchmark.card.name in model.trained_on
            or not declared.isdisjoint(self._benchmark.card.datasets)
            or not self._data_checksums.isdisjoint(model.training_audio)
            or bool(
                model.training_audio and self._benchmark.audio_checksums() & {*model.training_audio}
            )
        )

    def _key(self, *more: object) -> str:
        return digest(
            self._candidate.fingerprint,
            self._data_fingerprint,
            self._code_fingerprint,
            self._candidate.seed,
            self._benchmark.card.model_dump(mode="json"),
            self._metric.card.model_dump(mode="json"),
            self._trained_on_stimuli,
            *more,
        )

    @property
    def _reusable(self) -> bool:
        return None not in (self._data_fingerprint, self._code_fingerprint)

    def _current(self) -> Result | None:
        if not self._reusable:
            return None
        found = store.find(self._benchmark.card.name, self._key(), self._candidate.name)
        for used in found.provenance.dependencies if found else ():
            try:
                benchmark = load_benchmark(used.benchmark)
            except HeschlError:  # a study's file has moved
                return None
            run = Run(self._candidate, benchmark, used.metric)
            if (run.key or run.score().key) != used.key:
                return None
        return found

    def _request(self) -> dict[str, object]:
        arguments = {name: str(value) for name, value in self._candidate.arguments.items()}
        asked = self._benchmark.reference
        return {
            "reference": self._candidate.reference,
            "benchmark_reference": "" if asked == self._benchmark.card.name else asked,
            "arguments": arguments,
        }

    def _compute(self) -> Result:
        candidate, card = self._candidate, self._benchmark.card
        started = time.perf_counter()
        fingerprint = candidate.fingerprint
        evaluation, device = self._evaluate()
        provenance = Provenance.model_validate(
            {
                **self._request(),
                "seed": candidate.seed,
                "model_fingerprint": fingerprint,
                "data_fingerprint": self._data_fingerprint,
                "code_fingerprint": self._code_fingerprint,
                "dependencies": self._dependencies,
                "versions": {
                    "python": platform.python_version(),
                    **library_versions(["heschl", *_SCORING_LIBRARIES, *candidate.entry.libraries]),
                },
                "device": device,
                "created": datetime.now(UTC),
                "seconds": time.perf_counter() - started,
            }
        )
        return Result(
            # With no fingerprint to tell two runs apart, their findings do, and neither is lost.
            key=self.key or self._key(evaluation.model_dump(mode="json")),
            model=candidate.name,
            model_card=candidate.card,
            model_layers=candidate.describe().layers if card.model_kind == "sound" else (),
            benchmark_card=card,
            metric_card=self._metric.card,
            evaluation=evaluation.adding(
                *candidate.notes, *[_UNVERIFIED] * (not candidate.card.verified)
            ),
            provenance=provenance,
        )

    def _evaluate(self) -> tuple[Evaluation, str]:
        candidate, name = self._candidate, self._benchmark.card.name
        metric = load_metric(self._metric.card.name, device=candidate.device)
        model = candidate if candidate.entry.card.kind == "sound" else candidate.loaded
        try:
            if self._trained_on_stimuli:
                raise NotApplicableError("trained on these sounds")
            with blame(f"The benchmark {name} failed on {candidate.name}"):
                evaluation = self._benchmark.evaluate(model, metric, self)
        except NotApplicableError as error:
            evaluation = Evaluation(score=None, reason=str(error))
        if not isinstance(evaluation, Evaluation):
            raise HeschlError(f"`evaluate` of the benchmark {name} must give a heschl.Evaluation.")
        return evaluation, str(metric.device)
