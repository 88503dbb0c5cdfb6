"""The figures that show all the models: brain score against behaviour, size and accuracy."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter

from heschl import Estimate
from heschl.contracts import CATEGORY_ONLY
from heschl_analyses.plots import style
from heschl_analyses.plots.panels import Panel, small_figure
from heschl_leaderboard.board.table import Table

_MOST_NAMED = 20
_FEWEST_TO_CORRELATE = 5
_LEGEND_ROW_INCHES = 0.17


class _Point(NamedTuple):
    name: str
    x: float
    y: float
    x_reach: float
    y_reach: float


def overview_pictures(table: Table) -> list[Panel]:
    """The models with the best brain scores are named, and the rest are grey."""
    brain, behaviour = table.columns["brain"], table.columns["behaviour"]
    by_behaviour, by_size = [], []
    for entry in table.ordered(brain):
        if (y := brain.cells[entry.slug].score) and not entry.flags:
            if x := behaviour.cells[entry.slug].score:
                by_behaviour.append(_Point(entry.label, x.value, y.value, _reach(x), _reach(y)))
            if entry.card.parameters is not None:
                by_size.append(_Point(entry.label, entry.card.parameters, y.value, 0, _reach(y)))
    named = [entry.label for entry in table.ordered(brain)[:_MOST_NAMED]]
    category = brain.category_only.value if brain.category_only else None
    plots = (
        ("Brain against behaviour, with 95% intervals", by_behaviour, "behaviour score"),
        ("Brain against the size of the model", by_size, "parameters"),
    )
    return [
        Panel(
            caption,
            (points, category),
            small_figure(partial(_scatter, points, named, category, label), _inches(named)),
        )
        for caption, points, label in plots
        if points
    ]


def accuracy_pictures(table: Table) -> list[Panel]:
    """Kell's test that better networks predict cortex better, for each task that has a readout."""
    from scipy.stats import spearmanr

    brain, panels = table.columns["brain"], []
    named = [entry.label for entry in table.ordered(brain)[:_MOST_NAMED]]
    for name, column in table.benchmarks.items():
        points = [
            _Point(entry.label, x.value, y.value, _reach(x), _reach(y))
            for entry in table.ordered(brain)
            if (y := brain.cells[entry.slug].score)
            and (result := entry.result(name))
            and (x := result.evaluation.extras.get("accuracy"))
            and not entry.flags
        ]
        if column.ranked and len({point.x for point in points}) >= _FEWEST_TO_CORRELATE:
            rho = spearmanr([point.x for point in points], [point.y for point in points]).statistic
            draw = partial(_scatter, points, named, None, f"accuracy on {name}")
            caption = f"{name}: Spearman's correlation is {rho:.2f}, over {len(points)} models"
            panels.append(Panel(caption, (points, named), small_figure(draw, _inches(named))))
    return panels


def _inches(named: Sequence[str]) -> tuple[float, float]:
    return 4.6, 3.3 + _LEGEND_ROW_INCHES * len(named) / 2


def _reach(score: Estimate) -> float:
    return score.reach or 0


def _scatter(
    points: Sequence[_Point], named: Sequence[str], category: float | None, label: str, ax: Axes
) -> None:
    looks = style.series_styles(named)
    rest = [point for point in points if point.name not in looks]
    ax.plot([other.x for other in rest], [other.y for other in rest], ".", color="grey", alpha=0.4)
    for point in points:
        if look := looks.get(point.name):
            look.update(linestyle="", markersize=6, zorder=3)
            ax.plot(point.x, point.y, **look)
            reaches = (point.y_reach, point.x_reach)
            ax.errorbar(
                point.x, point.y, *reaches, fmt="none", color=look["color"], alpha=0.4, lw=1
            )
    if category is not None:
        ax.axhline(category, color=style.REFERENCE_COLOUR, linestyle=":", label=CATEGORY_ONLY)
    if label == "parameters":
        ax.set_xscale("symlog", linthresh=1e5, linscale=0.6)
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        ax.set_xlim(-3e4, 3 * max(1e6, *(point.x for point in points)))
    ax.set(xlabel=label, ylabel="brain score")
