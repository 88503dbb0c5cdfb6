"""The site's small figures. Each is planned first, and drawn only if the site lacks it."""

import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl import Estimate, Result
from heschl.contracts import REFERENCE_LINES
from heschl_analyses.plots import behaviour, circuits, cortex, signatures, style

_INCHES = (4.0, 3.0)
_MOST_GROUPS = 6  # there are so many colours


@dataclass(frozen=True)
class Curves:
    """Values by layer. The site draws these itself, so that a reader can point at each layer."""

    result: Result
    series: Mapping[str, Mapping[str, Estimate | None]]
    """By each line's name, and then by layer."""
    references: Mapping[str, float] = field(default_factory=dict)
    """Levels to draw across."""
    are_ratios: bool = False
    """Ratios have a logarithmic axis, and no best layer."""


@dataclass(frozen=True)
class Panel:
    """A figure for the site.

    Attributes:
        caption: What stands under it.
        shows: Plain data that changes whenever the figure would.
        draw: Makes the figure. For values by layer, it is the `Curves` themselves.
    """

    caption: str
    shows: object
    draw: Callable[[], Figure] | Curves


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
            longest = max(map(len, labels))
            columns = 3 if longest < 12 else 2 if longest < 26 else 1
            whole = [textwrap.fill(label, 56) for label in labels]
            figure.legend(handles, whole, loc="outside lower center", ncols=columns, fontsize=8)
        return figure

    return draw


def mark_of(result: Result) -> tuple[str, ...]:
    """Plain data that changes whenever a figure of the result would."""
    return result.model, result.benchmark, result.key, result.findings


def layer_curves(results: Sequence[Result]) -> Iterator[Panel]:
    """The score that each layer gets when it is the only one used."""
    (result,) = results
    if len(result.layers) > 1:
        levels = {name: result.extras.get(name) for name in REFERENCE_LINES}
        references = {name: level for name, level in levels.items() if level is not None}
        curves = Curves(result, {"": result.evaluation.layers}, references)
        yield Panel(result.benchmark_card.title, mark_of(result), curves)


def group_curves(results: Sequence[Result]) -> Iterator[Panel]:
    """The same for each group."""
    (result,) = results
    if len(result.layers) > 1:
        curves = Curves(result, dict(islice(result.evaluation.curves.items(), _MOST_GROUPS)))
        yield Panel(f"{result.benchmark}, by group", mark_of(result), curves)


def cortex_scores(results: Sequence[Result]) -> Iterator[Panel]:
    """Each fMRI component's score on its region."""
    return _on_cortex(results[0], "Score of each fMRI component", "explained variance", "viridis")


def cortex_depths(results: Sequence[Result]) -> Iterator[Panel]:
    """Each fMRI component's best depth on its region."""
    caption, label = "Best depth (unpainted: none)", "0 is the first layer, and 1 the last"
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
        curves = Curves(result, {"": result.evaluation.layers}, {"equal responses": 1}, True)
        yield Panel("Stationarity in the model", mark_of(result), curves)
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
