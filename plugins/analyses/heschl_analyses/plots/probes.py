"""What each layer holds."""

import pandas as pd
from matplotlib.figure import Figure

from heschl_analyses.plots import style


@style.styled()
def probe_figure(numbers: pd.DataFrame) -> Figure:
    """From `probe_layers`: a panel for each measure, with a line for each probe."""
    looks = style.series_styles(list(numbers["probe"].unique()))
    layers = list(numbers["layer"].unique())
    figure, axes = style.panels(numbers["measure"].nunique(), most_columns=2)
    figure.set_size_inches(figure.get_size_inches() * (1.5, 1.2))
    for ax, (measure, rows) in zip(axes, numbers.groupby("measure", sort=False), strict=True):
        for probe, own in rows.groupby("probe", sort=False):
            ax.plot(own["layer"].map(layers.index), own["value"], **looks[probe])
            if chance := own["chance"].iloc[0]:
                ax.axhline(chance, color=looks[probe]["color"], linestyle=":", lw=1)
        ax.set_xticks(range(len(layers)), layers, rotation=60, ha="right", rotation_mode="anchor")
        ax.set(ylabel=measure, ylim=(min(0, rows["value"].min()) - 0.02, 1.02))
        ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, columnspacing=1)
    return figure
