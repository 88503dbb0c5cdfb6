"""Files that appear whole or not at all, whatever kills the writer."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from heschl.errors import HeschlError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a scratch path beside `path`, and move it into place if the block succeeds."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    except OSError as error:
        raise write_error(path, error) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_atomically(path: Path, content: bytes | memoryview) -> None:
    """Replace the file at `path` in one step."""
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def write_error(path: Path, error: OSError) -> HeschlError:
    """What to tell the user when the disk is full, or the folder is not theirs."""
    return HeschlError(
        f"Could not write {path}: {error.strerror or error}. Make room there (`heschl cache clear` "
        "may help), or use a folder that you can write. HESCHL_HOME moves Heschl's own files."
    )
