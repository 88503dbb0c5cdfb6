"""The folder that a site is written into. Files that are not the site's are never touched."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from heschl import HeschlError
from heschl.errors import some_of
from heschl.io import write_atomically, write_error

_LIST = ".heschl-site.json"


class SiteFolder:
    """Remembers which files are the site's, so that a later build can replace or drop them."""

    def __init__(self, path: Path, files: Collection[str]) -> None:
        self._path, self._files = path, set(files)
        listed = path / _LIST
        self._earlier = set(json.loads(listed.read_bytes())) if listed.exists() else set()
        if theirs := sorted(file for file in self._files - self._earlier if (path / file).exists()):
            raise HeschlError(
                f"{path} already holds {some_of(theirs)}, which the site would overwrite. "
                "Choose a new or empty folder."
            )
        self._record(self._files | self._earlier)  # first, so that a killed build can be redone

    def has(self, file: str) -> bool:
        """Whether an earlier build wrote it."""
        return (self._path / file).is_file()

    def write(self, file: str, content: bytes) -> None:
        """Write a file whole, unless it is already so."""
        if not self.has(file) or (self._path / file).read_bytes() != content:
            write_atomically(self._path / file, content)

    def adopt(self, file: str, other_site: Path) -> None:
        """Share a file with another site on the same disk, if that has it."""
        if (other_site / file).is_file() and not self.has(file):
            try:
                (self._path / file).parent.mkdir(parents=True, exist_ok=True)
                os.link(other_site / file, self._path / file)
            except OSError as error:
                raise write_error(self._path / file, error) from error

    def drop_outdated(self) -> None:
        """Delete what earlier builds wrote, and this one does not."""
        root = self._path.resolve()
        for file in self._earlier - self._files:
            if (root / file).resolve().is_relative_to(root):
                (root / file).unlink(missing_ok=True)
        self._record(self._files)

    def _record(self, files: set[str]) -> None:
        write_atomically(self._path / _LIST, json.dumps(sorted(files)).encode())
