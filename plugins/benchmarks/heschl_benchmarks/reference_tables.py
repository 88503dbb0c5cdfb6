"""The small tables that ship with the benchmarks."""

from pathlib import Path

import pandas as pd

from heschl.fingerprints.digests import file_sha256

_FOLDER = Path(__file__).parent / "tables"


def read_table(name: str) -> pd.DataFrame:
    """A table, indexed by its first column."""
    return pd.read_csv(_FOLDER / f"{name}.tsv", sep="\t", index_col=0)


def table_digest(name: str) -> str:
    """A digest of the table, for a benchmark's fingerprint."""
    return file_sha256(_FOLDER / f"{name}.tsv")
