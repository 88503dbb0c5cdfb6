"""Decoding the next sounds on another thread, while a GPU runs the model on these."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from heschl.audio.sounds import Sound, Wave
from heschl.contracts.model import Description


class Reader:
    """Gives batches of samples as a model takes them.

    Only files are read ahead. Any other source may draw from the global random generators, which
    the model is using at the same time.
    """

    def __init__(self, description: Description) -> None:
        self._format = description.sample_rate, description.channels
        self._thread = ThreadPoolExecutor(1)
        self._started: dict[Sound, Future[Wave]] = {}

    def waves(self, batch: Sequence[Sound]) -> Wave:
        """The samples of sounds of one length. A file that could not be read ahead raises here."""
        return np.stack([self._wave(sound) for sound in batch])

    def start_on(self, sounds: Iterable[Sound], seconds: float) -> None:
        """Begin to read as many of these sounds as fit in so many seconds of audio."""
        for sound in sounds:
            if (seconds := seconds - sound.seconds) < 0:
                return
            if sound.is_from_file and sound not in self._started:
                self._started[sound] = self._thread.submit(sound.wave, *self._format)

    def close(self) -> None:
        """Drop whatever has not been read yet."""
        self._thread.shutdown(cancel_futures=True)

    def _wave(self, sound: Sound) -> Wave:
        started = self._started.pop(sound, None)
        return started.result() if started else sound.wave(*self._format)
