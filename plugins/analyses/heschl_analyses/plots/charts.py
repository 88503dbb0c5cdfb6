"""Which figures a benchmark's results call for."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd
from matplotlib.figure import Figure

from heschl.result import Result
from heschl.store import file_stem
from heschl_analyses.plots import behaviour, layers, signatures
from heschl_analyses.plots.chart import Chart, caption_for

Drawn = tuple[Figure, pd.DataFrame]

_LAYERS = {"layers": layers.layer_figure}
_OF_ALL_MODELS: dict[str, dict[str, Callable[[Sequence[Result]], Drawn]]] = {
    "roi-hierarchy": {"depths": signatures.depth_figure},
    "roi-hierarchy-voxels": {"depths": signatures.depth_figure},
    "stationarity": {"ratios": signatures.stationarity_figure},
    "words-in-noise": {**_LAYERS, "accuracy": behaviour.accuracy_figure},
}
_OF_EACH_MODEL: dict[str, dict[str, Callable[[Result], Drawn]]] = {
    "genre-confusion": {"confusions": behaviour.confusion_figure},
    "timbre": {"distances": behaviour.distance_figure},
}


def has_something_to_draw(result: Result) -> bool:
    """Whether a result has layers, or is one of depths."""
    is_depths = "depths" in _OF_ALL_MODELS.get(result.benchmark, ())
    return bool(result.groups if is_depths else result.layers)


def charts_for(results: Sequence[Result]) -> Iterator[Chart]:
    """The figures for several models' results on one benchmark."""
    card, metric = results[0].benchmark_card, results[0].metric
    stem = file_stem(card.name if metric == card.default_metric else f"{card.name}-{metric}")

    def chart(name: str, title: str, drawn: Drawn) -> Chart:
        figure, numbers = drawn
        labelled = numbers.assign(benchmark=card.name, metric=metric, data=card.realism)
        return Chart(f"{stem}-{name}", title, figure, labelled, caption_for(card))

    for name, draw_all in _OF_ALL_MODELS.get(card.name, _LAYERS).items():
        yield chart(name, f"{card.title}, with 95% intervals", draw_all(results))
    for name, draw_one in _OF_EACH_MODEL.get(card.name, {}).items():
        for result in results:
            title = f"{result.model} on {card.title}: {result.score:.3f}"
            if result.ci:
                title += ", 95% interval [{:.3f}, {:.3f}]".format(*result.ci)
            yield chart(f"{name}-{file_stem(result.model)}", title, draw_one(result))
