"""How much a sound's statistics vary over time, after Kell et al. (2018)."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heschl.audio import cochlea
from heschl.audio.sounds import Sound
from heschl.errors import HeschlError

BIN_SECONDS = (0.05, 0.1, 0.2, 0.4)
MODULATION_HZ = (2, 4, 8, 16, 32, 64)


def temporal_variability(sounds: Iterable[Sound | str | Path]) -> NDArray[np.float64]:
    """One number for each sound, relative to the others: the lower, the more stationary.

    For bins of four lengths and three statistics of the cochleagram (channel means, correlations
    between channels, modulation power), it takes the standard deviation over bins. Each of these
    12 numbers is z-scored across the sounds, or one statistic's units would decide the order.

    Args:
        sounds: The sounds to set against each other.

    Returns:
        Their variabilities, in the order given.
    """
    listed = [sound if isinstance(sound, Sound) else Sound.from_file(sound) for sound in sounds]
    if len(listed) < 2:
        raise HeschlError("Stationarity is relative to other sounds, so give at least two.")
    measures = np.array([_measures(sound) for sound in listed])
    spread = measures.std(axis=0)
    return np.asarray(
        ((measures - measures.mean(axis=0)) / np.where(spread, spread, 1)).mean(axis=1)
    )


def _measures(sound: Sound) -> list[float]:
    if sound.seconds < 2 * max(BIN_SECONDS):
        raise HeschlError(
            f"The sound {sound.id} lasts {sound.seconds:.3g} s. Stationarity needs two bins of "
            f"the longest kind, {2 * max(BIN_SECONDS):g} s."
        )
    envelopes = cochlea.cochleagram(sound.wave(cochlea.SAMPLE_RATE)).numpy()
    power = _modulation_power(envelopes)
    measures = []
    for seconds in BIN_SECONDS:
        frames = round(seconds * cochlea.COCHLEAR_FRAME_RATE)
        binned = _binned(envelopes, frames)
        measures += [
            binned.mean(axis=-1).std(axis=0).mean(),
            _correlation_spread(binned),
            _binned(power, frames).mean(axis=-1).std(axis=0).mean(),
        ]
    return measures


def _binned(values: NDArray[np.floating], frames: int) -> NDArray[np.floating]:
    """From `(row, frame)` to `(bin, row, frame)`, dropping an incomplete last bin."""
    bins = values.shape[1] // frames
    return values[:, : bins * frames].reshape(len(values), bins, frames).swapaxes(0, 1)


def _correlation_spread(binned: NDArray[np.floating]) -> float:
    """The deviation over bins of each pair of channels' correlation, averaged over the pairs."""
    pairs = np.triu_indices(binned.shape[1], 1)
    total, squares = np.zeros((2, len(pairs[0])))
    for channels in binned:
        centred = channels - channels.mean(axis=1, keepdims=True, dtype=np.float64)
        unit = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
        correlations = (unit @ unit.T)[pairs]
        total += correlations
        squares += correlations**2
    return float(np.sqrt((squares / len(binned) - (total / len(binned)) ** 2).clip(0)).mean())


def _modulation_power(envelopes: NDArray[np.floating]) -> NDArray[np.floating]:
    """`(band x channel, frame)`, through half-cosine filters that reach an octave either side."""
    frames = envelopes.shape[1]
    hertz = np.fft.rfftfreq(frames, 1 / cochlea.COCHLEAR_FRAME_RATE).clip(1e-9)
    octaves = np.abs(np.log2(hertz / np.array(MODULATION_HZ)[:, None]))
    gains = np.cos(np.pi / 2 * octaves.clip(max=1))
    bands = np.fft.irfft(gains[:, None] * np.fft.rfft(envelopes), frames)
    return np.asarray(np.square(bands).reshape(-1, frames))
