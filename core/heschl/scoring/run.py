"""The scorer: one model, one benchmark and one metric give one stored result."""

from __future__ import annotations

import platform
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import TYPE_CHECKING

from heschl.contracts.benchmark import Benchmark
from heschl.contracts.cards import ModelInput
from heschl.contracts.evaluation import Evaluation, is_far_outside
from heschl.contracts.model import MEAN
from heschl.contracts.result import Dependency, Provenance, Result
from heschl.errors import (
    DataUnavailableError,
    HeschlError,
    HeschlWarning,
    NotApplicableError,
    blame,
)
from heschl.fingerprints.digests import library_versions
from heschl.plugins import registry
from heschl.plugins.loading import load_benchmark, load_metric, metric_for
from heschl.scoring import store
from heschl.scoring.candidate import Candidate
from heschl.scoring.context import RunContext
from heschl.scoring.identity import SCORING_LIBRARIES, Measurement
from heschl.scoring.layers_option import chosen_layers
from heschl.version import __version__

if TYPE_CHECKING:
    from heschl.audio.sounds import Sound


class Run:
    """One scoring: it reuses a stored result that is still fresh, or computes and stores one.

    Args:
        metric: A metric in place of the benchmark's own.
    """

    def __init__(
        self,
        candidate: Candidate,
        benchmark: Benchmark,
        metric: str | None,
    ) -> None:
        self._candidate, self._benchmark = candidate, benchmark
        self.measurement = Measurement(candidate, benchmark, metric_for(benchmark.card, metric))
        self.reused = False
        """Whether `score` found the result in the store."""
        kind, needed = candidate.entry.card.kind, benchmark.card.model_kind
        if kind != needed:
            raise HeschlError(
                f"{benchmark.card.name} scores {needed} models, and {candidate.name} is a {kind} "
                "model. `heschl list benchmarks` shows the others."
            )

    def score(self) -> Result:
        """The stored result if nothing has changed since; otherwise a new one, which is stored."""
        stored = self.stored()
        self.reused = stored is not None
        return stored or self._save(self._checked_against_published(self._compute()))

    def stored(self) -> Result | None:
        """The stored result, under the model's present name, if it is still fresh."""
        if not self.confirm() or (result := self._find()) is None:
            return None
        for pooling in result.provenance.poolings:
            if pooling != MEAN:  # which `confirm` has just tried
                self._candidate.confirm(self._stimuli, pooling)
        if result.key != self.measurement.key:
            return self.stored()
        if not all(map(self._is_current, result.provenance.dependencies)):
            return None
        request, name = self._request(), self._candidate.result_name
        if result.model == name and not request["tags"]:  # asking again loses no tags
            request |= result.provenance.model_dump(include={"tags", "table"})
        provenance = result.provenance.model_copy(update=request)
        model = {"model": name, "model_card": self._candidate.card}
        asked = result.model_copy(update={**model, "provenance": provenance})
        with suppress(HeschlError):  # a store that is full or read-only can still be read
            return self._save(asked)
        return asked

    @property
    def may_be_stored(self) -> bool:
        """Whether there is a result that `stored` would give, if the witnesses confirm it."""
        return self._find() is not None

    def confirm(self) -> bool:
        """Run a user's model on the benchmark's witnesses. False if there are none to be had."""
        if not self._candidate.needs_witnesses or self.measurement.is_trained_on:
            return True
        try:
            sounds = self._stimuli
        except DataUnavailableError:  # a cluster's workers may have them
            return False
        self._candidate.confirm(sounds, MEAN)
        return bool(sounds)

    @cached_property
    def _stimuli(self) -> Sequence[Sound]:
        with blame(f"The benchmark {self._benchmark.card.name} failed to give its sounds"):
            return self._benchmark.stimuli() if self._candidate.needs_witnesses else ()

    def _find(self) -> Result | None:
        freshness, workspace = self.measurement.freshness, self._candidate.workspace
        if freshness is None:
            return None
        results = store.find(workspace.results, self._benchmark.card.name, self.measurement.key)
        usable = (
            result
            for result in results
            if result.provenance.freshness == freshness
            and workspace.may_read(store.path_of(result, workspace.results))
            and result.has_detail
        )
        return next(usable, None)

    def _is_current(self, used: Dependency) -> bool:
        try:
            benchmark = load_benchmark(used.benchmark)
        except HeschlError:  # a study's file has moved
            return False
        stored = Run(self._candidate, benchmark, used.metric).stored()
        return stored is not None and (stored.key, stored.findings) == (used.key, used.findings)

    def _save(self, result: Result) -> Result:
        workspace = self._candidate.workspace
        saved = store.save(result, workspace.results)
        workspace.note_written(store.path_of(saved, workspace.results))
        return saved

    def _request(self) -> dict[str, object]:
        candidate, benchmark = self._candidate, self._benchmark
        asked = benchmark.reference
        return {
            "reference": candidate.reference,
            "benchmark_reference": "" if asked == benchmark.card.name else asked,
            "source": benchmark.entry.source if benchmark.entry else "",
            "account": benchmark.account(),
            "arguments": candidate.arguments_as_text,
            **candidate.asked_as,
            **getattr(benchmark, "asked_as", {}),  # only one beyond a baseline has any
            "layers": chosen_layers(candidate),
            "seed": candidate.seed,
            "last_used": datetime.now(UTC),
        }

    def _compute(self) -> Result:
        candidate, card, measurement = self._candidate, self._benchmark.card, self.measurement
        started = time.perf_counter()
        context = RunContext(candidate, partial(score_by_name, candidate))
        evaluation, device = self._evaluate(context)
        description = candidate.describe() if card.model_kind == "sound" else None
        model_input = description and description.model_dump(include=set(ModelInput.model_fields))
        versions = {
            "python": platform.python_version(),
            **library_versions([*SCORING_LIBRARIES, *candidate.entry.libraries]),
            "heschl": __version__,
        }
        provenance = Provenance.model_validate(
            {
                **self._request(),
                "model_fingerprint": candidate.fingerprint,
                "data_fingerprint": measurement.data_fingerprint,
                "code_fingerprint": measurement.code_fingerprint,
                "freshness": measurement.freshness,
                "poolings": list(context.poolings),
                "model_input": model_input,
                "methods": self._benchmark.methods() if evaluation.score else (),
                "dependencies": context.dependencies,
                "versions": versions,
                "device": device,
                "created": datetime.now(UTC),
                "seconds": time.perf_counter() - started,
            }
        )
        return Result(
            key=measurement.key,
            model=candidate.result_name,
            model_card=candidate.card,
            model_layers=description.layers if description else (),
            benchmark_card=card,
            metric_card=measurement.metric.card,
            evaluation=evaluation.adding(*candidate.notes, *context.notes),
            provenance=provenance,
        )

    def _evaluate(self, context: RunContext) -> tuple[Evaluation, str]:
        candidate, name = self._candidate, self._benchmark.card.name
        metric = load_metric(self.measurement.metric.card.name, device=candidate.device)
        model = candidate if candidate.entry.card.kind == "sound" else candidate.loaded
        try:
            if self.measurement.is_trained_on:
                raise NotApplicableError("trained on these sounds")
            with blame(f"The benchmark {name} failed on {candidate.name}"):
                evaluation = self._benchmark.evaluate(model, metric, context)
        except NotApplicableError as error:
            evaluation = Evaluation(score=None, reason=str(error))
        if not isinstance(evaluation, Evaluation):
            raise HeschlError(f"`evaluate` of the benchmark {name} must give a heschl.Evaluation.")
        # A benchmark that names no metric may ignore the default one, and score anything.
        card = self._benchmark.card
        is_named = (
            "default_metric" in card.model_fields_set or metric.card.name != card.default_metric
        )
        score, (least, greatest) = evaluation.score, metric.card.range if is_named else (None, None)
        if score and is_far_outside(score.value, score.bounds or (least, greatest)):
            raise HeschlError(
                f"{name} gave {candidate.name} the score {score.value:.3g}, which is impossible by "
                f"{metric.card.name}. That is a fault of the benchmark or of the metric. A score "
                "that is another quantity must state its range, with `Evaluation.within`."
            )
        return evaluation.within(least, greatest) if is_named else evaluation, str(metric.device)

    @staticmethod
    def _checked_against_published(result: Result) -> Result:
        for root in registry.installed().published_results:
            for published in store.find(root, result.benchmark, result.key):
                if note := result.disagreement_with(published):
                    warnings.warn(note, HeschlWarning, stacklevel=4)
                    return result.model_copy(update={"evaluation": result.evaluation.adding(note)})
        return result


def score_by_name(candidate: Candidate, benchmark: str, metric: str | None) -> Result:
    """A model's result on the benchmark that a BENCHMARK names.

    Args:
        metric: A metric in place of the benchmark's own.
    """
    return Run(candidate, load_benchmark(benchmark), metric).score()
