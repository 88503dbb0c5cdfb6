"""How long a sound file is, from its header alone."""

from pathlib import Path

import soundfile

from heschl.errors import HeschlError
from heschl.files.paths import reading


def duration(path: Path) -> float:
    """In seconds. An empty file is refused."""
    with reading(path, "a sound"):
        seconds = float(soundfile.info(path).duration)
    if not seconds:
        raise HeschlError(f"The sound {path} is empty. Replace it or leave it out.")
    return seconds
