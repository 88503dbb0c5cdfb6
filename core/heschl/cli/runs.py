"""Scoring several models on several benchmarks, where one failure does not stop the rest."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from heschl import registry
from heschl.cli import terminal
from heschl.errors import HeschlError, blame

if TYPE_CHECKING:
    from heschl.candidate import Candidate
    from heschl.contracts.benchmark import Benchmark
    from heschl.result import Result


@dataclass(frozen=True)
class Outcome:
    """A result, and how this command came by it."""

    candidate: Candidate
    result: Result
    seconds: float
    reused: bool


def chosen_models(
    references: Sequence[str], arguments: Sequence[str] | None, seed: int, device: str
) -> list[Candidate]:
    """The models of a command line. A device that is not here is refused at once."""
    from heschl.loading import load_models

    if device not in ("auto", "cpu"):  # these always exist, and checking would import torch
        from heschl.devices import choose_device

        choose_device(device)
    return load_models(references, arguments or (), seed=seed, device=device)


def chosen_benchmarks(references: Sequence[str] | None, metric: str | None) -> list[Benchmark]:
    """Those named, or else the ranked ones that take the metric. A bad pairing is refused."""
    from heschl.loading import load_benchmark, metric_for

    if not references:
        installed = registry.installed()
        ranked = [entry.card for entry in installed.benchmarks if entry.card.ranked]
        fitting = [at for at in ranked if not metric or at.takes(installed.metrics[metric].card)]
        references = [card.name for card in fitting or ranked]
    benchmarks = [load_benchmark(reference) for reference in dict.fromkeys(references)]
    for benchmark in benchmarks:
        metric_for(benchmark.card, metric)
    return benchmarks


def with_companions(benchmarks: Sequence[Benchmark], metric: str | None) -> list[Benchmark]:
    """Each benchmark, and after it those that go with it and take the metric."""
    from heschl.loading import load_benchmark

    named, metrics = [benchmark.reference for benchmark in benchmarks], registry.installed().metrics
    chosen = []
    for benchmark in benchmarks:
        references = benchmark.entry.companions if benchmark.entry else ()
        others = (load_benchmark(reference) for reference in references if reference not in named)
        chosen += [
            benchmark,
            *(at for at in others if not metric or at.card.takes(metrics[metric].card)),
        ]
    return chosen


class Runs:
    """Every (model, benchmark) pair. Iterating scores them, and reports those that fail."""

    def __init__(
        self, candidates: Sequence[Candidate], benchmarks: Sequence[Benchmark], metric: str | None
    ) -> None:
        self._candidates, self._benchmarks, self._metric = candidates, benchmarks, metric
        self._failed: list[str] = []

    def __iter__(self) -> Iterator[Outcome]:
        for candidate in self._candidates:
            try:
                yield from self._score_on_each(candidate)
            except HeschlError as error:
                terminal.show_error(error)
                self._failed.extend(self._pair(candidate, each) for each in self._benchmarks)
            candidate.unload()

    def exit_if_any_failed(self) -> None:
        """End the command with status 1 if a pair failed."""
        pairs = len(self._candidates) * len(self._benchmarks)
        if self._failed and pairs > 1:
            terminal.tell(
                f"{len(self._failed)} of {pairs} failed: {'; '.join(self._failed)}", "red"
            )
        if self._failed:
            raise typer.Exit(1)

    def _score_on_each(self, candidate: Candidate) -> Iterator[Outcome]:
        from heschl.scorer import Run

        started = time.perf_counter()
        _ = candidate.fingerprint, candidate.card  # a model that can't load fails once, here
        for benchmark in self._benchmarks:
            with self._failing_alone(candidate, benchmark):
                run = Run(candidate, benchmark, self._metric)
                result = run.score()
                yield Outcome(candidate, result, time.perf_counter() - started, run.reused)
            started = time.perf_counter()

    @contextmanager
    def _failing_alone(self, candidate: Candidate, benchmark: Benchmark) -> Iterator[None]:
        try:
            with blame(f"Scoring {self._pair(candidate, benchmark)} failed"):
                yield
        except HeschlError as error:
            terminal.show_error(error)
            self._failed.append(self._pair(candidate, benchmark))

    @staticmethod
    def _pair(candidate: Candidate, benchmark: Benchmark) -> str:
        return f"{candidate.name} on {benchmark.card.name}"
