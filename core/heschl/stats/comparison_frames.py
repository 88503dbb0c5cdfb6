"""Comparisons as DataFrames, and as a notebook shows them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from heschl.contracts.frames import html_of

if TYPE_CHECKING:
    from heschl.stats.comparison import Comparison, GroupDifference

_SOURCE = ["benchmark", "metric", "data"]
_FINDINGS = ["difference", "ci_low", "ci_high", "p", "verdict", "grade"]


def frame_of_pairs(pairs: Sequence[Comparison], *, long: bool) -> pd.DataFrame:
    """A row for each pair or, in the long form, for each of its differences."""
    rows = [
        {**pair.model_dump(include={"a", "b", *_SOURCE}), **row}
        for pair in pairs
        for row in _differences(pair)
        if long or row["part"] == "score"
    ]
    places = ["part", "group", "subject"] if long else []
    frame = pd.DataFrame(rows, columns=["a", "b", *_SOURCE, *places, *_FINDINGS])
    return frame.astype(dict.fromkeys(["difference", "ci_low", "ci_high", "p"], float))


def html_of_pairs(pairs: Sequence[Comparison], frame: pd.DataFrame) -> str:
    """What all the rows share goes into the heading."""
    titles = dict.fromkeys(
        f"{pair.benchmark}{'' if pair.data == 'measured' else f' ({pair.data} data)'}, "
        f"by {pair.metric}"
        for pair in pairs
    )
    shown = frame.drop(columns=_SOURCE if len(titles) == 1 else []).dropna(axis=1, how="all")
    if "p" in shown:
        shown["p"] = shown["p"].map("{:.2g}".format, na_action="ignore")
    note = (
        "The verdict is said of a. It and p are Holm-corrected over the pairs; intervals are not."
    )
    return html_of("; ".join(titles), [shown], [note])


def _differences(pair: Comparison) -> Iterator[dict[str, Any]]:
    parts: list[tuple[dict[str, Any], Comparison | GroupDifference]] = [
        ({"part": "score", "p": pair.p, "verdict": pair.verdict}, pair),
        *(({"part": "group", "group": name}, gap) for name, gap in pair.groups.items()),
    ]
    for place, gap in parts:
        low, high = gap.ci or (None, None)
        own = gap.model_dump(include={"difference", "grade"})
        yield {**place, **own, "ci_low": low, "ci_high": high}
    for name, difference in pair.subjects.items():
        yield {"part": "subject", "subject": name, "difference": difference}
