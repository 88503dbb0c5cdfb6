"""The site's small figures. Each is planned first, and drawn only if the site lacks it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl import Result
from heschl_analyses.plots import behaviour, circuits, cortex, layers, signatures, style

_INCHES = (4.0, 3.0)
_MOST_GROUPS = 6  # there are so many colours


@dataclass(frozen=True)
class Panel:
    """A figure for the site.

    Attributes:
        caption: What stands under it.
        shows: Plain data that changes whenever the figure would.
        draw: Makes the figure.
    """

    caption: str
    shows: object
    draw: Callable[[], Figure]


def small_figure(
    plot: Callable[[Axes], object], inches: tuple[float, float] = _INCHES
) -> Callable[[], Figure]:
    """One plot alone, small enough for a phone. The page gives its title.

    Args:
        plot: Draws on the axes that it is given.
        inches: The width and height.

    Returns:
        What makes the figure, for a `Panel`.
    """

    @style.styled()
    def draw() -> Figure:
        figure = Figure(inches, layout="constrained")
        ax = figure.add_subplot()
        plot(ax)
        ax.set_title("")
        if legend := ax.get_legend():
            legend.remove()
        handles, labels = ax.get_legend_handles_labels()
        if len(labels) > 1:
            columns = 3 if max(map(len, labels)) < 12 else 2
            short = [label if len(label) < 26 else f"{label[:24]}…" for label in labels]
            figure.legend(handles, short, loc="outside lower center", ncols=columns, fontsize=8)
        return figure

    return draw


def mark_of(result: Result) -> tuple[str, ...]:
    """Plain data that changes whenever a figure of the result would."""
    return result.model, result.benchmark, result.key, result.findings


def layer_curves(results: Sequence[Result]) -> Iterator[Panel]:
    """The score with each layer forced."""
    (result,) = results
    if len(result.layers) > 1:
        yield _panel(result, result.benchmark_card.title, layers.plot_layer_curves)


def group_curves(results: Sequence[Result]) -> Iterator[Panel]:
    """The same for each group."""
    (result,) = results
    if len(result.layers) > 1:
        yield _panel(result, f"{result.benchmark}, by group", _plot_groups)


def cortex_scores(results: Sequence[Result]) -> Iterator[Panel]:
    """Each fMRI component's score on its region."""
    return _on_cortex(results[0], "Score of each fMRI component", "explained variance", "viridis")


def cortex_depths(results: Sequence[Result]) -> Iterator[Panel]:
    """Each fMRI component's best depth on its region."""
    caption, label = "Best depth (unpainted: none)", "relative depth of best layer"
    return _on_cortex(results[0], caption, label, "plasma")


def depths(results: Sequence[Result]) -> Iterator[Panel]:
    """A hierarchy's depth by region."""
    (result,) = results
    caption = f"{result.benchmark_card.title}: best depth by region"
    yield _panel(result, caption, signatures.plot_depths)


def ratios(results: Sequence[Result]) -> Iterator[Panel]:
    """Stationarity in the model and in the brain."""
    (result,) = results
    if any(result.layers.values()):
        yield _panel(result, "Stationarity in the model", signatures.plot_stationarity)
        brain = small_figure(lambda ax: signatures.plot_brain_ratios(result, ax=ax))
        yield Panel("Stationarity in the brain", result.extras, brain)


def confusions(results: Sequence[Result]) -> Iterator[Panel]:
    """The model's genre confusions, and the listeners'."""
    (result,), size = results, (4.0, 3.4)
    yield _panel(result, "The model's genre confusions", behaviour.plot_confusions, size)
    human = small_figure(lambda ax: behaviour.plot_confusions(result, "human", ax=ax), size)
    yield Panel("The listeners' genre confusions", result.provenance.data_fingerprint, human)


def accuracy(results: Sequence[Result]) -> Iterator[Panel]:
    """Words in one of the backgrounds."""
    in_babble = partial(behaviour.plot_accuracy, background="babble")
    yield _panel(results[0], "Words in babble (stand-in data)", in_babble)


def evidence(results: Sequence[Result]) -> Iterator[Panel]:
    """Each circuit's evidence."""
    if len(results) > 1:
        size = (4.6, 1.6 + 0.17 * len(results))
        draw = small_figure(lambda ax: circuits.plot_evidence(results, ax=ax), size)
        yield Panel("Evidence by circuit", list(map(mark_of, results)), draw)


def strengths(results: Sequence[Result]) -> Iterator[Panel]:
    """The best circuit's strengths."""
    best = max(results, key=lambda result: result.score or 0)
    if "kind" in best.detail.coords:
        yield _panel(best, f"Mean strengths of {best.model}", circuits.plot_circuit, (4.6, 3.7))


def _panel(
    result: Result, caption: str, plot: Callable[..., Axes], inches: tuple[float, float] = _INCHES
) -> Panel:
    return Panel(caption, mark_of(result), small_figure(lambda ax: plot(result, ax=ax), inches))


def _on_cortex(result: Result, caption: str, label: str, colours: str) -> Iterator[Panel]:
    if result.groups:
        draw = partial(cortex.cortex_figure, result.groups, label, colours)
        yield Panel(caption, result.groups, draw)
        yield Panel("Key: the region of each fMRI component", None, cortex.regions_figure)


def _plot_groups(result: Result, *, ax: Axes) -> Axes:
    groups = list(result.evaluation.curves)[:_MOST_GROUPS]
    curves = [layers.layer_numbers([result], group).assign(model=group) for group in groups]
    layers.draw_curves(pd.concat(curves), ax)
    ax.set_ylabel(result.metric)
    return ax
