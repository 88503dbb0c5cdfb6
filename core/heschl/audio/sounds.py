"""Sounds: read as mono, identified by their content, and resampled in this one place."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import ArrayLike

from heschl.audio.decoding import Wave as Wave
from heschl.audio.decoding import read
from heschl.errors import HeschlError
from heschl.fingerprints.digests import digest, digest_array


def resample(wave: Wave, rate: int, new_rate: int) -> Wave:
    """Resample with soxr's default quality, leaving the level alone.

    Args:
        wave: The samples.
        rate: Their rate, in Hz.
        new_rate: The rate that is wanted.

    Returns:
        The samples at that rate.
    """
    return wave if rate == new_rate else np.asarray(soxr.resample(wave, rate, new_rate))


class Sound:
    """A mono sound with an id. One from a file is read when needed, and not held in memory.

    Args:
        id: Its `stimulus_id`.
        source: Gives its samples and their rate, whenever they are needed.
    """

    def __init__(self, id: str, source: Callable[[], tuple[Wave, int]]) -> None:
        self.id = id
        self._source = source

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        id: str | None = None,
        *,
        start: float = 0.0,
        seconds: float | None = None,
        channel: int | None = None,
    ) -> Sound:
        """A file, or `seconds` of it from `start`. The id defaults to the file's stem.

        Args:
            path: The sound file.
            id: Its `stimulus_id`.
            start: Where to start, in seconds.
            seconds: How much to take. By default, all the rest.
            channel: The channel to take, counting from 1. By default, the mean of all.

        Returns:
            The sound.
        """
        file = Path(path).absolute()
        return cls(
            file.stem if id is None else id, lambda: read(file, start, seconds, channel=channel)
        )

    @classmethod
    def from_array(cls, samples: ArrayLike, rate: int, id: str) -> Sound:
        """A one-dimensional array of samples, with full scale at 1.

        Args:
            samples: The samples.
            rate: Their rate, in Hz.
            id: Its `stimulus_id`.

        Returns:
            The sound.
        """
        given = np.asarray(samples)
        if given.ndim != 1 or given.dtype.kind != "f":
            raise HeschlError(
                f"The sound {id} is {given.dtype} with shape {given.shape}. "
                "Give one channel of floating-point samples, with full scale at 1."
            )
        wave = given.astype(np.float32)
        return cls(id, lambda: (wave.copy(), rate))

    def wave(self, rate: int) -> Wave:
        """The samples at the given rate.

        Args:
            rate: The rate that is wanted, in Hz.

        Returns:
            Float32 samples.
        """
        return resample(*self._read(), rate)

    @property
    def digest(self) -> str:
        """A digest of the samples and their rate, whatever the file's name or format."""
        return self._summary[0]

    @property
    def length(self) -> int:
        """The number of samples at the sound's own rate."""
        return self._summary[1]

    @property
    def rate(self) -> int:
        """The sound's own sample rate."""
        return self._summary[2]

    @property
    def seconds(self) -> float:
        """The duration."""
        return self.length / self.rate

    @property
    def peak(self) -> float:
        """The largest absolute sample."""
        return self._summary[3]

    def __repr__(self) -> str:
        return f"Sound({self.id!r})"

    @cached_property
    def _summary(self) -> tuple[str, int, int, float]:
        wave, rate = self._read()
        return digest(digest_array(wave), int(rate)), len(wave), rate, float(np.abs(wave).max())

    def _read(self) -> tuple[Wave, int]:
        wave, rate = self._source()
        if wave.size == 0:
            raise HeschlError(f"The sound {self.id} is empty. Replace it or leave it out.")
        if not np.isfinite(wave).all():
            raise HeschlError(f"The sound {self.id} has NaN or infinite samples. Replace it.")
        return wave, rate
