"""Where figures go, and in what format."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class FileFormat(StrEnum):
    """The formats of figures."""

    png = "png"
    svg = "svg"
    pdf = "pdf"


DEFAULT_FOLDER = Path("figures")

Folder = Annotated[
    Path, typer.Option("--out", file_okay=False, help="The folder for figures and their numbers.")
]
Format = Annotated[
    FileFormat, typer.Option("--format", case_sensitive=False, help="The figures' format.")
]
