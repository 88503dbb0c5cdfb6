"""How every plot looks."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl import Estimate, Result

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
REFERENCE_COLOUR = "#555555"
_MARKERS = "os^Dv<>"
_PANEL_INCHES = (3.3, 2.8)

_SETTINGS: Any = {
    "text.parse_math": False,  # a model's name is text, whatever dollar signs it has
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4,
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """Use Heschl's look inside the block, or the function that this decorates."""
    with matplotlib.rc_context(_SETTINGS):
        yield


def axes_or_current(ax: Axes | None) -> Axes:
    """The axes given, or pyplot's current ones."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.gca()


def panels(count: int, most_columns: int = 4, **sharing: Any) -> tuple[Figure, list[Axes]]:
    """A figure with a grid of so many axes."""
    rows = -(-count // most_columns)
    columns = -(-count // rows)
    size = (max(6.5, _PANEL_INCHES[0] * columns), _PANEL_INCHES[1] * rows + 0.8)
    figure = Figure(size, layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for unused in grid[count:]:
        unused.remove()
    return figure, grid[:count]


def share_legend(figure: Figure, ax: Axes) -> None:
    """Move one panel's legend to the side of the figure, and drop the others'."""
    handles, labels = ax.get_legend_handles_labels()
    for panel in figure.axes:
        if legend := panel.get_legend():
            legend.remove()
    figure.set_figwidth(figure.get_figwidth() + 0.8 + 0.07 * max(map(len, labels), default=0))
    figure.legend(handles, labels, loc="outside right center")


def slanted_ticks(ax: Axes, labels: Sequence[str]) -> None:
    """Label the x axis at 0, 1, 2 and so on, slanted so that long names fit."""
    ax.set_xticks(range(len(labels)), labels, rotation=45, ha="right", rotation_mode="anchor")


def series_styles(names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """A colour and marker for each model. A permuted control has its model's, dashed and hollow."""
    trained = list(dict.fromkeys(name.removeprefix("permuted:") for name in names))
    styles = {}
    for name in names:
        position, is_control = (
            trained.index(name.removeprefix("permuted:")),
            name.startswith("permuted:"),
        )
        colour = COLOURS[position % len(COLOURS)]
        styles[name] = {
            "color": colour,
            "marker": _MARKERS[position % len(_MARKERS)],
            "markerfacecolor": "white" if is_control else colour,
            "linestyle": "--" if is_control else "-",
            "label": f" {name}" if name.startswith("_") else name,  # or legends would hide it
        }
    return styles


def listed(results: Result | Sequence[Result]) -> Sequence[Result]:
    """One result or several."""
    return [results] if isinstance(results, Result) else results


def columns_of(estimate: Estimate | None) -> dict[str, float]:
    """An estimate as the columns `value`, `low` and `high`; NaN where there is none."""
    low, high = (estimate and estimate.ci) or (np.nan, np.nan)
    return {"value": estimate.value if estimate else np.nan, "low": low, "high": high}


def error_bars(table: pd.DataFrame) -> list[Any]:
    """The `yerr` of a table with those columns."""
    return [table["value"] - table["low"], table["high"] - table["value"]]
