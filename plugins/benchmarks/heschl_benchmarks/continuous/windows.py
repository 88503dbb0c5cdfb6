"""Long sounds go through a model in overlapping windows, so that memory stays flat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from heschl import Sound
from heschl.fingerprints import digest

WINDOW_SECONDS, MARGIN_SECONDS = 16, 2


@dataclass(frozen=True)
class Window:
    """Part of a sound. Its margins give the model context, and other windows cover them."""

    source: str
    sound: Sound
    start: float
    seconds: float
    used: tuple[float, float]
    """From when until when, in the whole sound."""


def windows_of(
    name: str,
    path: Path,
    seconds: float,
    channel: int | None = None,
    full_scale_db: float | None = None,
) -> Iterator[Window]:
    """A sound of up to 16 s is one window, with its own id."""
    read = partial(Sound.from_file, path, channel=channel, full_scale_db=full_scale_db)
    if seconds <= WINDOW_SECONDS:
        yield Window(name, read(name), 0, seconds, (0, seconds))
        return
    hop = WINDOW_SECONDS - 2 * MARGIN_SECONDS
    for start in range(0, int(np.ceil(seconds)) - 2 * MARGIN_SECONDS, hop):
        is_last = start + WINDOW_SECONDS >= seconds
        length = None if is_last else WINDOW_SECONDS
        sound = read(f"{name}@{start}s", start=start, seconds=length)
        first = start + MARGIN_SECONDS if start else 0
        used = first, seconds if is_last else start + hop + MARGIN_SECONDS
        yield Window(name, sound, start, length or seconds - start, used)


def audio_digest(windows: Iterable[Window]) -> str:
    """Of the samples of the sound that they are cut from."""
    return digest([window.sound.digest for window in windows])
