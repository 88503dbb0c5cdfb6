"""Sounds, from whatever the Python functions accept as them."""

import os
from collections.abc import Iterable

from heschl.audio.sounds import Sound
from heschl.errors import HeschlError

SoundLike = Sound | str | os.PathLike[str]


def as_sounds(sounds: SoundLike | Iterable[SoundLike]) -> list[Sound]:
    """One file or `Sound`, or several."""
    listed = [sounds] if isinstance(sounds, Sound | str | os.PathLike) else list(sounds)
    if not all(isinstance(sound, Sound | str | os.PathLike) for sound in listed):
        raise HeschlError(
            "Sounds are paths of files, or heschl.Sound objects. "
            "For an array, use heschl.Sound.from_array(samples, rate, id)."
        )
    return [sound if isinstance(sound, Sound) else Sound.from_file(sound) for sound in listed]
