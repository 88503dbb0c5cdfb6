"""CSV that a spreadsheet opens without running any of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def csv_text(table: pd.DataFrame) -> str:
    """The table without its index. Text that would start a formula gets an apostrophe."""
    safe = table.map(_as_text).rename(columns=_as_text)
    return str(safe.to_csv(index=False, float_format="%.6g", lineterminator="\n"))


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
