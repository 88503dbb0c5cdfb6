"""The figure of `detection-in-noise`."""

import pandas as pd
from matplotlib.figure import Figure

from heschl import Result


def salience(result: Result) -> tuple[Figure, pd.DataFrame]:
    """Salience against hit rate, with a point for each pair at each SNR."""
    detail, figure = result.detail, Figure((5.6, 4.2), layout="constrained")
    numbers, ax = detail[["salience", "hit_rate"]].to_dataframe().reset_index(), figure.subplots()
    looks = zip(("#0072B2", "#D55E00"), "os", strict=True)
    for (snr, own), (colour, marker) in zip(numbers.groupby("snr", sort=False), looks, strict=True):
        label = f"{snr} dB: {result.groups[f'{snr} dB']:.2f}"
        ax.scatter(
            own["salience"],
            own["hit_rate"],
            10,
            colour,
            marker=marker,
            alpha=0.6,
            lw=0,
            label=label,
        )
    ax.set(
        xlabel=f"salience in {detail.attrs['layer']}",
        ylabel="listeners' hit rate",
        ylim=(-0.03, 1.03),
    )
    ax.legend(loc="lower right")
    return figure, numbers
