"""The figures that others have published on the same data."""

from pathlib import Path

import pandas as pd

_TUCKUTE = "Tuckute, Feather, Boebinger & McDermott (2023), PLOS Biology"


def figures_of_others(benchmark: str) -> tuple[pd.DataFrame, str] | None:
    """What a paper reports on the same data, by model, with a note on where it comes from."""
    if benchmark == "nh2015-components":
        path = Path(__file__).parents[1] / "tables" / "published-components.tsv"
        note = f"From {_TUCKUTE}, read from their figures to about 0.01."
        return pd.read_csv(path, sep="\t", index_col="model"), note
    if benchmark == "nh2015-voxels":
        scores = {"Their best model": 0.73, "Wav2Vec2": 0.60, "SpectroTemporal": 0.53}
        return pd.DataFrame({"corrected R²": scores}), f"From {_TUCKUTE}."
    return None
