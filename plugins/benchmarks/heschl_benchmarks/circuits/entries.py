"""What the cards of all benchmarks for circuits share."""

from pathlib import Path
from typing import Any

from heschl.cards import BenchmarkCard
from heschl.files.paths import existing
from heschl.plugins import BenchmarkEntry

CIRCUIT_CARD: dict[str, Any] = {
    "domain": "circuit",
    "model_kind": "generative",
    "default_metric": "free-energy",
    "metric_kinds": ("evidence",),
    "ranked": False,
}


def spm_entry(reference: str) -> BenchmarkEntry:
    """For the data in a DCM.mat."""
    path = existing(Path(reference).expanduser())
    card = BenchmarkCard(name=path.stem, description="The data in SPM's file.", **CIRCUIT_CARD)
    factory = "heschl_benchmarks.circuits.own_data:DcmData"
    return BenchmarkEntry(card, factory, {"path": path.absolute()})
