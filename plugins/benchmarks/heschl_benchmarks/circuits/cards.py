"""What the cards of all benchmarks for circuits share."""

import os
from pathlib import Path
from typing import Any

from heschl import BenchmarkCard, BenchmarkEntry
from heschl.io import existing

CIRCUIT_CARD: dict[str, Any] = {
    "domain": "circuit",
    "model_kind": "generative",
    "default_metric": "free-energy",
    "metric_kinds": ("evidence",),
    "ranked": False,
    # Not the signals, which are others' data.
    "published_detail": ("mean", "deviation", "explained", "free-energy", "aic", "bic"),
}


def spm_entry(reference: str) -> BenchmarkEntry:
    """For the data in a DCM.mat."""
    path = existing(Path(reference).expanduser())
    card = BenchmarkCard(name=path.stem, description="The data in SPM's file.", **CIRCUIT_CARD)
    factory = "heschl_benchmarks.circuits.own_data:DcmData"
    return BenchmarkEntry(card, factory, {"path": path.absolute()}, source=os.path.abspath(path))  # noqa: PTH100
