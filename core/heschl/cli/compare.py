"""`heschl compare`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from heschl.cli import options, terminal
from heschl.cli.figures import cells, interval, number
from heschl.cli.runs import Runs, chosen_benchmarks, chosen_models
from heschl.cli.score import show_sources
from heschl.errors import HeschlError

if TYPE_CHECKING:
    from heschl.comparison import Comparison
    from heschl.result import Result

_VERDICTS = {"better": "a is better", "worse": "a is worse", "tie": "not distinguishable"}


def compare(
    models: options.Models,
    benchmark: options.Benchmark,
    metric: options.Metric = None,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Say for each pair of models whether one really beats the other."""
    from heschl.comparison import compare_results

    candidates = chosen_models(models, arguments, seed, device)
    if len(candidates) < 2:
        raise HeschlError("A comparison needs at least two models. Name another.")
    runs = Runs(candidates, chosen_benchmarks([benchmark], metric), metric)
    if as_json:
        for comparison in compare_results(_comparable(runs)):
            terminal.emit(comparison.model_dump(mode="json"))
    else:
        results = _comparable(runs)
        _show(results, compare_results(results))
    runs.exit_if_any_failed()


def _comparable(runs: Runs) -> list[Result]:
    results = []
    for result in (outcome.result for outcome in runs):
        if result.score is None:
            terminal.tell(f"{result.model} is left out. Not applicable: {result.evaluation.reason}")
        else:
            results.append(result)
    if len(results) < 2:
        runs.exit_if_any_failed()
        raise HeschlError("Fewer than two of these models have a score on this benchmark.")
    return results


def _show(results: Sequence[Result], comparisons: Sequence[Comparison]) -> None:
    card, graded = results[0].benchmark_card, results[0].metric_card.log_evidence
    terminal.say(f"\n{card.title}, by {results[0].metric}", "bold")
    scores = [(result.model, *cells(result.evaluation.score)) for result in results]
    terminal.show_table(["model", "score", "95% interval"], scores)
    gap = "log BF" if graded else "a - b"
    pairs = [
        (
            pair.a,
            pair.b,
            number(pair.difference),
            interval(pair.ci),
            _VERDICTS[pair.verdict] + (f" ({pair.grade})" if pair.grade else ""),
        )
        for pair in comparisons
    ]
    terminal.show_table(["a", "b", gap, "95% interval", "verdict"], pairs, words=2)
    if graded:
        groups = [
            (pair.a, pair.b, name, number(at.difference), interval(at.ci), at.grade or "tie")
            for pair in comparisons
            for name, at in pair.groups.items()
        ]
        terminal.show_table(["a", "b", "group", gap, "95% interval", "evidence"], groups, words=3)
    terminal.say()
    if len(comparisons) > 1:
        terminal.say(
            f"Verdicts are Holm-corrected over the {len(comparisons)} pairs; intervals are not."
        )
    show_sources(card)
