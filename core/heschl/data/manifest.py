"""A data set's manifest: each file's path, size, checksum and pinned URL."""

import csv
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from heschl.errors import HeschlError

_COLUMNS = ["path", "bytes", "sha256", "url"]


@dataclass(frozen=True)
class DataFile:
    """One file of a data set."""

    path: str
    bytes: int
    sha256: str | None
    """None only where the authors publish no checksum. Results then record the file's own."""
    url: str


def read_manifest(manifest: Path) -> list[DataFile]:
    """Read a tab-separated manifest."""
    try:
        header, *rows = filter(
            None, csv.reader(manifest.read_text("utf-8-sig").splitlines(), "excel-tab")
        )
        if header != _COLUMNS:
            raise ValueError(f"its header is {header}")
        files = [
            DataFile(path, int(size), sha.lower() or None, url) for path, size, sha, url in rows
        ]
    except (OSError, ValueError) as error:
        raise HeschlError(
            f"Could not read the manifest {manifest}: {error}. "
            f"It must be tab-separated, with the columns {', '.join(_COLUMNS)}."
        ) from error
    for file in files:
        if PurePosixPath(file.path).is_absolute() or ".." in PurePosixPath(file.path).parts:
            raise HeschlError(f"The path {file.path} in {manifest} leaves its data set's folder.")
    return files
