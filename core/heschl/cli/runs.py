"""Scoring several models on several benchmarks, where one failure does not stop the rest."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import typer

from heschl.cli import terminal
from heschl.errors import HeschlError, blame
from heschl.plugins import registry

if TYPE_CHECKING:
    from heschl.contracts.benchmark import Benchmark
    from heschl.contracts.result import Result
    from heschl.scoring.candidate import Candidate
    from heschl.scoring.run import Run


@dataclass(frozen=True)
class Outcome:
    """A result, and how this command came by it."""

    candidate: Candidate
    result: Result
    seconds: float
    reused: bool


def chosen_models(
    references: Sequence[str],
    arguments: Sequence[str] | None,
    seed: int,
    device: str,
    *,
    fresh: bool = False,
    layers: Sequence[str] | None = None,
) -> list[Candidate]:
    """The models of a command line. A device that is not here is refused at once.

    Args:
        references: The MODELs.
        arguments: The values of `--arg`.
        seed: The value of `--seed`.
        device: The value of `--device`.
        fresh: Whether `--fresh` was given.
        layers: The values of `--layers`.

    Returns:
        A model for each reference, and for each match of a glob.
    """
    from heschl.scoring.models import load_models

    if device not in ("auto", "cpu"):  # these always exist, and checking would import torch
        from heschl.compute.devices import choose_device

        choose_device(device)
    return load_models(
        references, arguments or (), seed=seed, device=device, fresh=fresh, layers=layers or None
    )


def chosen_benchmarks(references: Sequence[str] | None, metric: str | None) -> list[Benchmark]:
    """Those named, or else the ranked ones that take the metric. A bad pairing is refused.

    Args:
        references: The values of `-b`.
        metric: The value of `--metric`.

    Returns:
        The benchmarks.
    """
    from heschl.plugins.loading import load_benchmark, metric_for

    if not references:
        installed = registry.installed()
        ranked = [entry.card for entry in installed.benchmarks if entry.card.ranked]
        fitting = [
            card for card in ranked if not metric or card.takes(installed.metrics[metric].card)
        ]
        references = [card.name for card in fitting or ranked]
    benchmarks = [load_benchmark(reference) for reference in dict.fromkeys(references)]
    for benchmark in benchmarks:
        metric_for(benchmark.card, metric)
    return benchmarks


def beyond_given(
    benchmarks: Sequence[Benchmark], given: str | None, seed: int, device: str, *, fresh: bool
) -> list[Benchmark]:
    """Each benchmark beyond the value of `--given`, or as it is if there is none."""
    if given is None:
        return list(benchmarks)
    from heschl.scoring.given import CATEGORY, Beyond

    baselines = (
        [None] if given == CATEGORY else chosen_models([given], (), seed, device, fresh=fresh)
    )
    return [Beyond(benchmark, baselines[0]) for benchmark in benchmarks]


def usual_benchmarks() -> list[str]:
    """The names of the ranked ones, and of those whose cards ask to be run beside them."""
    cards = [entry.card for entry in registry.installed().benchmarks]
    ranked = [card.name for card in cards if card.ranked]
    return ranked + [card.name for card in cards if card.also_by_default and not card.ranked]


def with_companions(benchmarks: Sequence[Benchmark], metric: str | None) -> list[Benchmark]:
    """Each benchmark, and after it those that go with it and take the metric.

    Args:
        benchmarks: Those that were asked for.
        metric: The value of `--metric`.

    Returns:
        All that are to be run.
    """
    from heschl.plugins.loading import load_benchmark

    named, metrics = [benchmark.reference for benchmark in benchmarks], registry.installed().metrics
    chosen = []
    for benchmark in benchmarks:
        references = benchmark.entry.companions if benchmark.entry else ()
        others = (load_benchmark(reference) for reference in references if reference not in named)
        chosen += [
            benchmark,
            *(other for other in others if not metric or other.card.takes(metrics[metric].card)),
        ]
    return chosen


class Runs:
    """Every (model, benchmark) pair. Iterating scores them, and reports those that fail.

    Args:
        candidates: The models.
        benchmarks: The benchmarks.
        metric: A metric in place of the benchmarks' own.
    """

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
        from heschl.scoring.run import Run

        started = time.perf_counter()
        _ = candidate.fingerprint, candidate.card  # a model that can't load fails once, here
        runs = self._confirmed_runs(candidate)
        for benchmark in self._benchmarks:
            with self._failing_alone(candidate, benchmark):
                run = runs.get(benchmark) or Run(candidate, benchmark, self._metric)
                result = run.score()
                yield Outcome(candidate, result, time.perf_counter() - started, run.reused)
            started = time.perf_counter()

    def _confirmed_runs(self, candidate: Candidate) -> dict[Benchmark, Run]:
        """A model that has changed for one benchmark's sounds is then a new one on them all."""
        from heschl.scoring.run import Run

        runs = {}
        for benchmark in self._benchmarks:
            with suppress(HeschlError):  # it fails again in its own turn, and is reported there
                runs[benchmark] = Run(candidate, benchmark, self._metric)
                runs[benchmark].confirm()
        return runs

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
