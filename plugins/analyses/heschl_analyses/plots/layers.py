"""Score by layer."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl import HeschlError, Result
from heschl.contracts import REFERENCE_LINES, relative_depths
from heschl.errors import did_you_mean
from heschl_analyses.plots import style

_WHOLE = "whole benchmark"


def layer_numbers(results: Sequence[Result], group: str | None = None) -> pd.DataFrame:
    """Each model's value at each layer, for one group or the whole benchmark."""
    rows = []
    for result in results:
        found = result.evaluation
        if group is not None and group not in found.curves:
            raise HeschlError(
                f"This result has no layer curve for {group!r}.{did_you_mean(group, found.curves)}"
            )
        depths = relative_depths(result.model_layers) or {}
        rows += [
            {
                "model": result.model,
                "layer": layer,
                "depth": depths.get(layer),
                **style.columns_of(estimate),
            }
            for layer, estimate in (found.layers if group is None else found.curves[group]).items()
        ]
    columns = ["model", "layer", "depth", "value", "low", "high"]
    return pd.DataFrame(rows, columns=columns).astype({"depth": float})


def draw_curves(numbers: pd.DataFrame, ax: Axes) -> None:
    """A line and band for each model. A layer with no depth of its own runs right across."""
    styles = style.series_styles(list(numbers["model"].unique()))
    for model, own in numbers.groupby("model", sort=False):
        look = styles[model]
        if own["depth"].isna().all():
            for index, (_, layer) in enumerate(own.iterrows()):
                line: dict[str, Any] = look | {
                    "marker": "",
                    "label": None if index else look["label"],
                }
                ax.plot([0, 1], [layer["value"]] * 2, **line)
                ax.fill_between(
                    [0, 1], layer["low"], layer["high"], color=look["color"], alpha=0.12, lw=0
                )
        else:
            own = own.sort_values("depth")
            ax.plot(own["depth"], own["value"], **look)
            ax.fill_between(
                own["depth"], own["low"], own["high"], color=look["color"], alpha=0.15, lw=0
            )
    ax.set(xlabel="relative depth of layer", xlim=(-0.03, 1.03))


@style.styled()
def plot_layer_curves(
    results: Result | Sequence[Result], group: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each model's score with each layer forced, with 95% intervals, for a group or the whole.

    Args:
        results: One result, or several on one benchmark.
        group: A group's name. By default, the whole benchmark.
        ax: The axes to draw on. By default, the current ones.

    Returns:
        The axes.
    """
    ax, results = style.axes_or_current(ax), style.listed(results)
    draw_curves(layer_numbers(results, group), ax)
    for name in REFERENCE_LINES if group is None else ():
        if (value := results[0].extras.get(name)) is not None:
            ax.axhline(value, color=style.REFERENCE_COLOUR, linestyle=":", label=name)
    ax.set(title=group or results[0].benchmark_card.title, ylabel=results[0].metric)
    ax.legend()
    return ax


@style.styled()
def layer_figure(results: Sequence[Result]) -> tuple[Figure, pd.DataFrame]:
    """A panel for the whole benchmark, and one for each group."""
    curves = results[0].evaluation.curves
    groups = [None, *(curves if len(curves) > 1 else ())]
    figure, axes = style.panels(len(groups), sharey=True)
    for group, ax in zip(groups, axes, strict=True):
        plot_layer_curves(results, group, ax=ax).set_title(group or _WHOLE)
        if not ax.get_subplotspec().is_first_col():  # type: ignore[union-attr]
            ax.set_ylabel("")
    style.share_legend(figure, axes[0])
    tables = [layer_numbers(results, group).assign(group=group or _WHOLE) for group in groups]
    for name in REFERENCE_LINES:
        if reference := results[0].evaluation.extras.get(name):
            line = {"model": name, "group": _WHOLE, **style.columns_of(reference)}
            tables.append(pd.DataFrame([line]))
    return figure, pd.concat(tables)
