"""Which figures a benchmark's results call for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pandas as pd
from matplotlib.figure import Figure

from heschl.result import Result
from heschl.store import file_stem
from heschl_analyses.plots import (
    behaviour,
    circuits,
    layers,
    signatures,
    style,
    timecourses,
    volumes,
)
from heschl_analyses.plots.chart import Chart, caption_for

Drawn = tuple[Figure, pd.DataFrame]

_LAYERS = {"layers": layers.layer_figure}
_OF_ALL_MODELS: dict[str, dict[str, Callable[[Sequence[Result]], Drawn]]] = {
    "hierarchy": {"depths": signatures.depth_figure},
    "circuit": {"evidence": circuits.evidence_figure},
    "stationarity": {"ratios": signatures.stationarity_figure},
    "words-in-noise": {**_LAYERS, "accuracy": behaviour.accuracy_figure},
}
_OF_EACH_MODEL: dict[str, dict[str, Callable[[Result], Drawn]]] = {
    "circuit": {"strengths": circuits.circuit_figure, "signal": circuits.signal_figure},
    "time courses": {"responses": timecourses.response_figure, "lags": timecourses.lag_figure},
    "genre-confusion": {"confusions": behaviour.confusion_figure},
    "timbre": {"distances": behaviour.distance_figure},
}


def kind_of(result: Result) -> str:
    """What sort of benchmark it is, or else its name."""
    card = result.benchmark_card
    if card.domain == "circuit":
        return "circuit"
    if card.compares == "time courses":
        return card.compares
    return "hierarchy" if "r2" in result.evaluation.beside_groups else card.name


def has_something_to_draw(result: Result) -> bool:
    """Whether a result has layers, depths or a fitted circuit."""
    return bool(result.layers or result.groups or result.evaluation.subjects)


def charts_for(results: Sequence[Result]) -> Iterator[Chart]:
    """The figures for several models' results on one benchmark."""
    card, metric, kind = results[0].benchmark_card, results[0].metric, kind_of(results[0])
    stem = file_stem(card.name if metric == card.default_metric else f"{card.name}-{metric}")

    def chart(name: str, title: str, drawn: Drawn) -> Chart:
        figure, numbers = drawn
        labelled = numbers.assign(benchmark=card.name, metric=metric, data=card.realism)
        return Chart(f"{stem}-{name}", title, figure, labelled, caption_for(card))

    has_intervals = any(result.ci for result in results) or kind == "stationarity"
    for name, draw_all in _OF_ALL_MODELS.get(kind, _LAYERS).items():
        yield chart(name, card.title + ", with 95% intervals" * has_intervals, draw_all(results))
    for result in results:
        own, title = file_stem(result.model), _title(result)
        for name, draw_one in _OF_EACH_MODEL.get(kind, {}).items():
            yield chart(f"{name}-{own}", title, draw_one(result))
        detail = result.detail if result.provenance.benchmark_reference else None
        if detail is not None and "volume_shape" in detail.attrs:
            maps = volumes.volume_maps(result)
            drawn = volumes.volume_figure(maps), volumes.target_numbers(result)
            yield replace(chart(f"maps-{own}", title, drawn), attachments=volumes.image_files(maps))
        elif detail is not None and "score" in detail and "target" in detail.dims:
            yield chart(f"targets-{own}", title, _target_figure(result))


def _title(result: Result) -> str:
    title = f"{result.model} on {result.benchmark_card.title}"
    if result.score is not None:
        title += f": {result.score:.3f}"
    return title + (", 95% interval [{:.3f}, {:.3f}]".format(*result.ci) if result.ci else "")


@style.styled()
def _target_figure(result: Result) -> Drawn:
    figure, (ax,) = style.panels(1)
    volumes.plot_targets(result, ax=ax)
    return figure, volumes.target_numbers(result)
