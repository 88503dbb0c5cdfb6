"""Where each fMRI component of Norman-Haignere et al. (2015) lies on the fsaverage5 surface.

Run this module to write the shipped table again.
"""

from functools import cache
from pathlib import Path

import pandas as pd

from heschl.data import fetch

COMPONENTS = ("lowfreq", "highfreq", "envsounds", "pitch", "speech", "music")
VERTICES = 10_242
"""fsaverage5 is the first so many vertices of fsaverage."""

_TABLE = Path(__file__).parent / "tables" / "component-regions.tsv"


@cache
def component_regions() -> pd.DataFrame:
    """The shipped table: `hemisphere`, `vertex` and `component`."""
    return pd.read_csv(_TABLE, sep="\t")


def derive_regions() -> pd.DataFrame:
    """From the published clusters. A vertex in several goes to the one that it is most central in.

    Significance is ranked within each cluster, or speech, the strongest, would swallow the rest.
    """
    from nibabel.freesurfer.io import read_label

    files, clusters = fetch("nh2015", "clusters/*"), []
    for hemisphere in ("left", "right"):
        for number, component in enumerate(COMPONENTS, start=1):
            path = files[f"clusters/{hemisphere[0]}h.comp{number}.label"]
            vertices, significance = read_label(path, read_scalars=True)
            cluster = {"hemisphere": hemisphere, "vertex": vertices, "component": component}
            clusters.append(
                pd.DataFrame({**cluster, "rank": pd.Series(significance).rank(pct=True)})
            )
    ranked = pd.concat(clusters).sort_values(["hemisphere", "vertex", "rank"])
    winners = ranked[ranked["vertex"] < VERTICES].drop_duplicates(
        ["hemisphere", "vertex"], keep="last"
    )
    return winners.drop(columns="rank").reset_index(drop=True)


if __name__ == "__main__":
    derive_regions().to_csv(_TABLE, sep="\t", index=False)
