"""A finished figure, and writing it with its numbers beside it."""

import io
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from heschl import BenchmarkCard
from heschl.io import csv_text, write_atomically
from heschl_analyses.plots.style import REFERENCE_COLOUR, styled

_CAPTION_CHARACTERS_AN_INCH = 18


@dataclass(frozen=True)
class Chart:
    """A figure, the numbers in it, and what a reader must be told of their source."""

    stem: str
    title: str
    figure: Figure
    numbers: pd.DataFrame
    caption: str
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """The same numbers by layer, for the terminal."""
    attachments: Mapping[str, bytes] = field(default_factory=dict)
    """More files, by the ends of their names."""

    @styled()
    def save(self, folder: Path, file_format: str) -> list[Path]:
        """Write the figure, and a CSV file of the same name."""
        width = int(_CAPTION_CHARACTERS_AN_INCH * self.figure.get_figwidth())
        self.figure.suptitle(textwrap.fill(self.title, width * 2 // 3))
        self.figure.supxlabel(
            textwrap.fill(self.caption, width), fontsize=7, color=REFERENCE_COLOUR
        )
        image = io.BytesIO()
        self.figure.savefig(image, format=file_format)
        paths = [folder / f"{self.stem}.{suffix}" for suffix in (file_format, "csv")]
        table = csv_text(self.numbers)
        for path, content in zip(paths, (image.getvalue(), table.encode()), strict=True):
            write_atomically(path, content)
        for ending, content in self.attachments.items():
            paths.append(folder / f"{self.stem}-{ending}")
            write_atomically(paths[-1], content)
        return paths


def caption_for(card: BenchmarkCard) -> str:
    """A benchmark's limits, citation and licence."""
    return f"{card.limits} {card.citation} Licence of the data: {card.licence}.".strip()
