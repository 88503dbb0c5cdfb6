"""The figures on a model's page. Each depends on that model's own results alone."""

from collections.abc import Callable, Iterator
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from heschl.result import Result
from heschl_analyses.plots import behaviour, cortex, layers, signatures
from heschl_analyses.plots.charts import kind_of
from heschl_leaderboard.board.entries import Entry
from heschl_leaderboard.site.picture import Picture, panel

REGION_KEY = Picture("Key: the region of each fMRI component", None, cortex.regions_figure)

_MOST_GROUPS = 6  # there are so many colours


def layer_pictures(entry: Entry) -> dict[str, Picture]:
    """By benchmark, the score with each layer forced."""
    names = dict.fromkeys(result.benchmark for result in entry.results)
    return {
        name: _picture(result, result.benchmark_card.title, layers.plot_layer_curves)
        for name in names
        if name != "stationarity" and (result := entry.result(name)) and len(result.layers) > 1
    }


def model_pictures(entry: Entry) -> dict[str, list[Picture]]:
    """By heading. A heading with nothing to show is left out."""
    sections = {
        "On the cortex": list(_surfaces(entry)),
        "Layer by layer": [*layer_pictures(entry).values(), *_by_group(entry)],
        "Hierarchy and stationarity": list(_signatures(entry)),
        "Beside listeners": list(_behaviour(entry)),
    }
    return {heading: pictures for heading, pictures in sections.items() if pictures}


def _picture(
    result: Result, caption: str, plot: Callable[..., Axes], **size: tuple[float, float]
) -> Picture:
    return Picture(
        caption, (result.model, result.key), panel(lambda ax: plot(result, ax=ax), **size)
    )


def _surfaces(entry: Entry) -> Iterator[Picture]:
    maps = (
        ("nh2015-components", "Score of each fMRI component", "explained variance", "viridis"),
        ("roi-hierarchy", "Best depth (unpainted: none)", "relative depth of best layer", "plasma"),
    )
    drawn = [
        Picture(caption, result.groups, partial(cortex.cortex_figure, result.groups, label, cmap))
        for benchmark, caption, label, cmap in maps
        if (result := entry.result(benchmark)) and result.groups
    ]
    if drawn:
        yield from (*drawn, REGION_KEY)


def _by_group(entry: Entry) -> Iterator[Picture]:
    for benchmark in ("nh2015-components", "nh2022-electrodes"):
        if (result := entry.result(benchmark)) and len(result.layers) > 1:
            yield _picture(result, f"{benchmark}, by group", _plot_groups)


def _plot_groups(result: Result, *, ax: Axes) -> Axes:
    groups = list(result.evaluation.curves)[:_MOST_GROUPS]
    curves = [layers.layer_numbers([result], group).assign(model=group) for group in groups]
    layers.draw_curves(pd.concat(curves), ax)
    ax.set_ylabel(result.metric)
    return ax


def _signatures(entry: Entry) -> Iterator[Picture]:
    for depths in (at for at in entry.results if kind_of(at) == "hierarchy"):
        caption = f"{depths.benchmark_card.title}: best depth by region"
        yield _picture(depths, caption, signatures.plot_depths)
    if (result := entry.result("stationarity")) and any(result.layers.values()):
        yield _picture(result, "Stationarity in the model", signatures.plot_stationarity)
        brain = panel(lambda ax: signatures.plot_brain_ratios(result, ax=ax))
        yield Picture("Stationarity in the brain", result.extras, brain)


def _behaviour(entry: Entry) -> Iterator[Picture]:
    if (genre := entry.result("genre-confusion")) and genre.score is not None:
        size = (4.0, 3.4)
        yield _picture(
            genre, "The model's genre confusions", behaviour.plot_confusions, inches=size
        )
        human = panel(lambda ax: behaviour.plot_confusions(genre, "human", ax=ax), size)
        yield Picture("The listeners' genre confusions", genre.provenance.data_fingerprint, human)
    if (words := entry.result("words-in-noise")) and words.score is not None:
        in_babble = partial(behaviour.plot_accuracy, background="babble")
        yield _picture(words, "Words in babble (stand-in data)", in_babble)
