"""`heschl analyse`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heschl.cli import options, terminal
from heschl.cli.figures import number
from heschl.cli.runs import chosen_models
from heschl.errors import HeschlError
from heschl_analyses.cli import output

if TYPE_CHECKING:
    import pandas as pd

    from heschl_analyses.plots.chart import Chart

analyse = typer.Typer(
    help="Look inside a model: its likeness to another, to brain regions, and what it holds.",
    no_args_is_help=True,
)

SimilarityMetric = Annotated[str, typer.Option("--metric", help="cka, rv2 or their like.")]
_NEURAL_SIMILARITY = "neural similarity"


@analyse.command()
def similarity(
    a: Annotated[str, typer.Argument(help="A MODEL, whose layers are the rows.")],
    b: Annotated[str, typer.Argument(help="A MODEL, whose layers are the columns.")],
    benchmark: Annotated[
        str, typer.Option("--benchmark", "-b", help="The benchmark whose sounds to play.")
    ] = "nh2015-components",
    metric: SimilarityMetric = "cka",
    folder: output.Folder = output.DEFAULT_FOLDER,
    file_format: output.Format = output.FileFormat.png,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Compare every layer of one model with every layer of another."""
    from heschl.loading import load_benchmark
    from heschl.store import file_stem
    from heschl_analyses.plots import matrices, style
    from heschl_analyses.plots.chart import Chart, caption_for
    from heschl_analyses.similarity import layer_similarity

    candidates, loaded = chosen_models([a, b], arguments, seed, device), load_benchmark(benchmark)
    if len(candidates) > 2:
        raise HeschlError(f"The globs make {len(candidates)} models, and this compares two.")
    first, second = candidates[0], candidates[-1]
    with _reporting(folder, file_format, as_json) as report, style.styled():
        table = layer_similarity(first, second, loaded, metric, device=device)
        figure, (ax,) = matrices.matrix_panels(1, table.shape)
        matrices.plot_matrix(table, ax=ax, vmin=min(0, table.min(axis=None)), vmax=1)
        ax.set(ylabel=first.name, xlabel=second.name)
        numbers = matrices.matrix_numbers({"value": table}, "layer_a", "layer_b").assign(
            a=first.name, b=second.name, metric=metric, data=loaded.card.realism
        )
        stem = "-".join(map(file_stem, ["similarity", first.name, second.name, benchmark, metric]))
        title = f"{metric} on the sounds of {loaded.card.title}"
        chart = Chart(stem, title, figure, numbers, caption_for(loaded.card))
        report(chart, {f"{first.name} (rows) and {second.name}": table})


@analyse.command()
def regions(
    model: options.Model,
    benchmark: options.Benchmark,
    metric: SimilarityMetric = "cka",
    folder: output.Folder = output.DEFAULT_FOLDER,
    file_format: output.Format = output.FileFormat.png,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Compare every layer with every brain region, and with the permuted model's layers."""
    from heschl.loading import load_benchmark
    from heschl.store import file_stem
    from heschl_analyses.plots.chart import Chart, caption_for
    from heschl_analyses.plots.matrices import matrix_numbers, region_figure
    from heschl_analyses.similarity import region_similarity

    loaded = load_benchmark(benchmark)
    with _reporting(folder, file_format, as_json) as report:
        for candidate in chosen_models([model], arguments, seed, device):
            found = region_similarity(candidate, loaded, metric, device=device)
            named = {name.replace("_", " "): table for name, table in vars(found).items()}
            tables = {name: table for name, table in named.items() if table is not None}
            if found.permuted is None:
                terminal.tell(
                    f"The neural similarity score is not applicable: {candidate.name} has no "
                    "trained weights to permute."
                )
            columns = {name.replace(" ", "_"): table for name, table in tables.items()}
            numbers = matrix_numbers(columns, "layer", "region").assign(
                model=candidate.name, metric=metric, data=loaded.card.realism
            )
            stem = "-".join(map(file_stem, ["regions", candidate.name, benchmark, metric]))
            title = f"{candidate.name} on {loaded.card.title}, by {metric}"
            figure = region_figure(tables, signed=_NEURAL_SIMILARITY)
            report(Chart(stem, title, figure, numbers, caption_for(loaded.card)), tables)
            candidate.unload()


@analyse.command()
def probe(
    model: options.Model,
    probes: Annotated[
        list[str] | None,
        typer.Option(
            "--probe",
            help="word, speaker, genre, emotion, cochlear or spectrotemporal; may be repeated. "
            "By default, all.",
        ),
    ] = None,
    folder: output.Folder = output.DEFAULT_FOLDER,
    file_format: output.Format = output.FileFormat.png,
    arguments: options.Arguments = None,
    device: options.Device = "auto",
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Measure what each layer holds: words, speakers, genres, emotions and acoustic features."""
    from heschl.store import file_stem
    from heschl_analyses.plots.chart import Chart
    from heschl_analyses.plots.probes import probe_figure
    from heschl_analyses.probes import PROBES, probe_layers

    wanted = probes or PROBES
    with _reporting(folder, file_format, as_json) as report:
        for candidate in chosen_models([model], arguments, seed, device):
            numbers = probe_layers(candidate, wanted)
            tables = {
                measure: rows.pivot_table("value", "layer", "probe", sort=False)
                for measure, rows in numbers.groupby("measure", sort=False)
            }
            stem = "-".join(["probe", file_stem(candidate.name), *(probes or ())])
            title, figure = f"What the layers of {candidate.name} hold", probe_figure(numbers)
            labelled = numbers.assign(model=candidate.name)
            report(Chart(stem, title, figure, labelled, _probe_caption(wanted)), tables)
            candidate.unload()


def _probe_caption(probes: Sequence[str]) -> str:
    from heschl_analyses.probes import datasets_of
    from heschl_benchmarks.datasets import citation_of, licence_of

    names = datasets_of(probes)
    return f"{citation_of(*names)} Licence of the data: {licence_of(*names)}."


@contextmanager
def _reporting(
    folder: Path, file_format: str, as_json: bool
) -> Iterator[Callable[[Chart, Mapping[str, pd.DataFrame]], None]]:
    """Gives the function that saves a chart, and prints its tables or its numbers as JSON."""

    def save(chart: Chart) -> None:
        terminal.tell("Wrote {} and {}".format(*chart.save(folder, file_format)))

    def show(chart: Chart, tables: Mapping[str, pd.DataFrame]) -> None:
        terminal.say(f"\n{chart.title}", "bold")
        for name, table in tables.items():
            terminal.say(f"\n{name}")
            rows = [(layer, *map(number, row)) for layer, row in table.iterrows()]
            terminal.show_table(["layer", *table.columns], rows)
        terminal.say(f"\n{chart.caption}", "dim")
        save(chart)

    if not as_json:
        yield show
        return
    with terminal.json_lines() as emit:

        def write(chart: Chart, _tables: Mapping[str, pd.DataFrame]) -> None:
            for record in chart.numbers.to_dict("records"):
                emit(record)
            save(chart)

        yield write
