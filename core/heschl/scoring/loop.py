"""The one loop over models and benchmarks, for `heschl.score` and for every command."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from heschl.errors import HeschlError

if TYPE_CHECKING:
    from heschl.contracts.benchmark import Benchmark
    from heschl.contracts.result import Result
    from heschl.scoring.candidate import Candidate
    from heschl.scoring.run import Run


@dataclass(frozen=True)
class Outcome:
    """A result, and how the loop came by it."""

    candidate: Candidate
    benchmark: Benchmark
    result: Result
    seconds: float
    reused: bool


@dataclass
class Loop:
    """Iterating scores each model on each benchmark. The first failure ends it."""

    candidates: Iterable[Candidate]
    benchmarks: Sequence[Benchmark]
    metric: str | None
    takes_published: bool = False
    """Whether a published result will do, for a model that has not been scored here."""
    unloads: bool = True
    """Whether each model's memory is freed after its turn."""

    def __iter__(self) -> Iterator[Outcome]:
        asked_for = [benchmark for benchmark in self.benchmarks if not benchmark.is_companion]
        gc.freeze()  # or each `unload` would search all of torch for garbage, which takes 0.1 s
        try:
            for candidate in self.candidates:
                with self._attempt(candidate, asked_for):
                    yield from self._score_on_each(candidate)
                if self.unloads:
                    candidate.unload()
        finally:
            gc.unfreeze()

    def _attempt(
        self, candidate: Candidate, benchmarks: Sequence[Benchmark]
    ) -> AbstractContextManager[None]:
        """Surrounds the work whose failure would cost the model these benchmarks."""
        return nullcontext()

    def _score_on_each(self, candidate: Candidate) -> Iterator[Outcome]:
        started = time.perf_counter()
        published, runs = self._published(candidate), {}
        if not published:
            _ = candidate.fingerprint, candidate.card  # a model that can't load fails once, here
        benchmarks = self._benchmarks_for(candidate, is_spared=bool(published))
        # A model that has changed for one benchmark's sounds is then a new one on them all.
        for benchmark in () if published else benchmarks:
            with suppress(HeschlError):  # it fails again in its own turn
                runs[benchmark] = self._run(candidate, benchmark)
                runs[benchmark].confirm()
        for benchmark in benchmarks:
            with self._attempt(candidate, [benchmark]):
                run = runs.get(benchmark) or self._run(candidate, benchmark)
                result = published.get(benchmark) or run.score()
                reused = run.reused or benchmark in published
                yield Outcome(candidate, benchmark, result, time.perf_counter() - started, reused)
            started = time.perf_counter()

    def _benchmarks_for(self, candidate: Candidate, *, is_spared: bool = False) -> list[Benchmark]:
        """Less the companions that have nothing to say of it, or would load one that is spared."""
        is_spared |= bool(candidate.entry.fingerprint)
        return [
            benchmark
            for benchmark in self.benchmarks
            if not benchmark.is_companion
            or (
                candidate.entry.card.kind == benchmark.card.model_kind
                and not (is_spared and benchmark.scores_own_answers)
                and benchmark.goes_with(candidate)
            )
        ]

    def _published(self, candidate: Candidate) -> dict[Benchmark, Result]:
        from heschl.scoring.published import published_result

        results = {}
        for benchmark in self.benchmarks:
            with suppress(HeschlError):  # it fails again in its own turn
                is_wanted = self.takes_published or candidate.entry.fingerprint
                if is_wanted and not benchmark.scores_own_answers:  # its key needs the model
                    results[benchmark] = published_result(candidate, benchmark, self.metric)
        return {benchmark: result for benchmark, result in results.items() if result}

    def _run(self, candidate: Candidate, benchmark: Benchmark) -> Run:
        from heschl.scoring.run import Run

        return Run(candidate, benchmark, self.metric)
