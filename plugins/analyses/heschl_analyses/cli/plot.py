"""`heschl plot`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heschl import HeschlError
from heschl.cli import (
    Runs,
    chosen_benchmarks,
    chosen_models,
    options,
    terminal,
    usual_benchmarks,
    with_companions,
)
from heschl_analyses.cli import output

if TYPE_CHECKING:
    from heschl import Result


def plot(
    models: options.Models,
    benchmarks: options.Benchmarks = None,
    folder: output.Folder = output.DEFAULT_FOLDER,
    file_format: output.Format = output.FileFormat.png,
    metric: options.Metric = None,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    fresh: options.Fresh = False,
) -> None:
    """Draw models' results, with the plotted numbers beside each figure.

    By default it draws the ranked benchmarks, and a few that go with them. Whatever has not
    been scored yet is scored first.
    """
    from heschl.scoring import named_apart
    from heschl_analyses.controls import permuted_control
    from heschl_analyses.plots.registered import charts_for, has_chart

    candidates = chosen_models(models, arguments, seed, device, fresh=fresh)
    references = benchmarks or (None if metric else usual_benchmarks())
    chosen = with_companions(chosen_benchmarks(references, metric), metric)
    controlled = [benchmark for benchmark in chosen if benchmark.card.shows_control]
    runs = [Runs(candidates, chosen, metric)]
    results: list[Result] = []
    controls = {}
    for outcome in runs[0]:
        results.append(outcome.result)
        if controlled and (control := permuted_control(outcome.candidate)):
            controls[control.name] = control
    named = {candidate.name for candidate in candidates}
    runs.append(
        Runs(
            [control for control in controls.values() if control.name not in named],
            controlled,
            metric,
        )
    )
    results += [outcome.result for outcome in runs[1]]

    by_benchmark: dict[str, list[Result]] = {}
    for result in named_apart(results):
        if has_chart(result):
            by_benchmark.setdefault(result.benchmark, []).append(result)
        else:
            why = (
                f"not applicable: {result.evaluation.reason}"
                if result.score is None
                else "no layers"
            )
            terminal.tell(f"Nothing to draw for {result.model} on {result.benchmark} ({why}).")
    for own in by_benchmark.values():
        for chart in charts_for(own):
            terminal.say("\n".join(map(str, chart.save(folder, file_format))))
    for each in runs:
        each.exit_if_any_failed()
    if not by_benchmark:
        raise HeschlError("No figure was drawn. Choose another benchmark, or a deeper model.")
