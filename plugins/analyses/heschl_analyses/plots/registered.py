"""Drawing the installed figures of results: as charts for `plot`, and as panels for the site."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from matplotlib.figure import Figure

from heschl import FigureEntry, Result
from heschl.contracts import import_factory, module_of
from heschl.errors import blame
from heschl.fingerprints import digest_source
from heschl.io import file_stem
from heschl.plugins import registry
from heschl_analyses.plots import style
from heschl_analyses.plots.chart import Chart, caption_for
from heschl_analyses.plots.panels import Panel, mark_of


def has_chart(result: Result) -> bool:
    """Whether `plot` has anything to draw for a result."""
    return any(entry.factory and entry.is_for(result) for entry in registry.installed().figures)


def charts_for(results: Sequence[Result]) -> Iterator[Chart]:
    """The figures of several models' results on one benchmark."""
    card, metric = results[0].benchmark_card, results[0].metric
    for entry in registry.installed().figures:
        own = [result for result in results if entry.factory and _can_show(entry, result)]
        for shown in _batches(entry, own):
            figure, numbers, *files = _drawn(entry, shown)
            model = f"-{file_stem(shown[0].model)}" if entry.each_model else ""
            yield Chart(
                f"{stem_of(results[0])}-{file_stem(entry.name)}{model}",
                _title(entry, shown),
                figure,
                numbers.assign(benchmark=card.name, metric=metric, data=card.realism),
                f"{entry.caption} {caption_for(card)}".strip(),
                attachments=files[0] if files else {},
            )


def stem_of(result: Result) -> str:
    """What the names of its figures' files hold: the benchmark, and any metric but its own."""
    card = result.benchmark_card
    is_default = result.metric == card.default_metric
    return file_stem(card.name if is_default else f"{card.name}-{result.metric}")


def panels_for(entry: FigureEntry, results: Sequence[Result]) -> Iterator[Panel]:
    """What the site shows of one figure, for results on one benchmark."""
    own = [result for result in results if entry.heading and _can_show(entry, result)]
    if own and entry.panels:
        with blame(f"The figure {entry.name} failed"):
            yield from import_factory(entry.panels)(own)
    elif entry.factory:
        code = digest_source(module_of(entry.factory))
        for shown in _batches(entry, own):
            caption = f"{shown[0].benchmark_card.title}: {entry.caption or entry.name}"
            yield Panel(caption, [code, *map(mark_of, shown)], partial(_figure, entry, shown))


def _can_show(entry: FigureEntry, result: Result) -> bool:
    return entry.is_for(result) and (not entry.uses_detail or result.has_detail)


def _batches(entry: FigureEntry, results: list[Result]) -> list[list[Result]]:
    if entry.each_model:
        return [[result] for result in results]
    return [results] if results else []


def _drawn(entry: FigureEntry, results: list[Result]) -> Any:
    assert entry.factory
    with blame(f"The figure {entry.name} failed"), style.styled():
        return import_factory(entry.factory)(results[0] if entry.each_model else results)


def _figure(entry: FigureEntry, results: list[Result]) -> Figure:
    figure: Figure = _drawn(entry, results)[0]
    return figure


def _title(entry: FigureEntry, results: Sequence[Result]) -> str:
    first = results[0]
    title = first.benchmark_card.title
    if not entry.each_model:
        parts = (first.evaluation.score, *first.evaluation.layers.values())
        has_intervals = not entry.caption and any(part and part.ci for part in parts)
        return f"{title}, with 95% intervals" if has_intervals else title
    title = f"{first.model} on {title}"
    if first.score is not None:
        title += f": {first.score:.3f}"
    return title + (", 95% interval [{:.3f}, {:.3f}]".format(*first.ci) if first.ci else "")
