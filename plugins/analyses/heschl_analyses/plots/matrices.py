"""Heat maps."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl_analyses.plots import style


@style.styled()
def plot_matrix(table: pd.DataFrame, *, ax: Axes | None = None, **colours: Any) -> Axes:
    """A labelled table as a heat map with a colour bar. Other keywords go to `imshow`."""
    ax = style.axes_or_current(ax)
    image = ax.imshow(table.to_numpy(), aspect="auto", **{"cmap": "viridis", **colours})
    ax.set_xticks(
        range(table.shape[1]), table.columns, rotation=60, ha="right", rotation_mode="anchor"
    )
    ax.set_yticks(range(table.shape[0]), table.index)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(image, ax=ax, shrink=0.9)
    return ax


def matrix_panels(count: int, shape: tuple[int, int]) -> tuple[Figure, list[Axes]]:
    """A row of axes with room for the labels of matrices of this shape."""
    figure, axes = style.panels(count)
    figure.set_size_inches(count * max(4.6, 2.2 + 0.22 * shape[1]), max(4.6, 2 + 0.2 * shape[0]))
    return figure, axes


def matrix_numbers(tables: Mapping[str, pd.DataFrame], row: str, column: str) -> pd.DataFrame:
    """One line for each cell, with a column for each table."""
    cells = {
        name: table.rename_axis(index=row, columns=column).stack() for name, table in tables.items()
    }
    return pd.DataFrame(cells).reset_index()


@style.styled()
def region_figure(tables: Mapping[str, pd.DataFrame], signed: str) -> Figure:
    """Layer x region tables. All share one scale, but for the `signed` one, centred on 0."""
    figure, axes = matrix_panels(len(tables), next(iter(tables.values())).shape)
    plain = [table for name, table in tables.items() if name != signed]
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        reach = float(np.abs(table.to_numpy()).max()) or 1
        colours: dict[str, Any] = (
            {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
            if name == signed
            else {"vmin": min(0, np.min(plain)), "vmax": np.max(plain)}
        )
        plot_matrix(table, ax=ax, **colours).set_title(name)
    return figure
