"""`heschl plot`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from heschl.cli import options, terminal
from heschl.cli.runs import Runs, chosen_benchmarks, chosen_models, with_companions
from heschl.errors import HeschlError
from heschl_analyses.cli import output

if TYPE_CHECKING:
    from heschl.contracts.benchmark import Benchmark
    from heschl.result import Result

_ALSO_BY_DEFAULT = ("roi-hierarchy", "stationarity")


def plot(
    models: options.Models,
    benchmarks: options.Benchmarks = None,
    folder: output.Folder = output.DEFAULT_FOLDER,
    file_format: output.Format = output.FileFormat.png,
    metric: options.Metric = None,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
) -> None:
    """Draw models' results, with the plotted numbers beside each figure.

    By default it draws the ranked benchmarks, the hierarchy and stationarity. Whatever has not
    been scored yet is scored first.
    """
    from heschl_analyses.controls import permuted_control
    from heschl_analyses.plots.charts import charts_for, has_something_to_draw

    candidates, chosen = (
        chosen_models(models, arguments, seed, device),
        with_companions(chosen_benchmarks(benchmarks, metric), metric),
    )
    if not benchmarks and not metric:
        chosen += chosen_benchmarks(_ALSO_BY_DEFAULT, None)
    controlled = [benchmark for benchmark in chosen if _shows_a_control(benchmark)]
    runs = [Runs(candidates, chosen, metric)]
    results: list[Result] = []
    controls = {}
    for outcome in runs[0]:
        results.append(outcome.result)
        if controlled and (control := permuted_control(outcome.candidate)):
            controls[control.name] = control
    named = {candidate.name for candidate in candidates}
    runs.append(Runs([at for at in controls.values() if at.name not in named], controlled, metric))
    results += [outcome.result for outcome in runs[1]]

    by_benchmark: dict[str, list[Result]] = {}
    for result in results:
        if has_something_to_draw(result):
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


def _shows_a_control(benchmark: Benchmark) -> bool:
    from heschl_benchmarks.hierarchy import Hierarchy

    return isinstance(benchmark, Hierarchy) or benchmark.card.name == "stationarity"
