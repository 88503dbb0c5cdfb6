"""Mixing a signal with a background."""

import numpy as np
from numpy.typing import ArrayLike

from heschl.audio.sounds import Wave
from heschl.errors import HeschlError


def rms(wave: ArrayLike) -> float:
    """The root mean square."""
    return float(np.sqrt(np.mean(np.square(np.asarray(wave, np.float64)))))


def mix_at_snr(
    signal: ArrayLike, noise: ArrayLike, snr_db: float, *, over: slice = slice(None)
) -> Wave:
    """The signal, unchanged, plus the noise scaled to a signal-to-noise ratio. Nothing is clipped.

    Both levels are measured `over` the given samples, such as those of a word amid silence.
    """
    target, background = np.asarray(signal, np.float64), np.asarray(noise, np.float64)
    if target.ndim != 1 or target.shape != background.shape:
        raise HeschlError(
            "The signal and the noise must be mono and of one length, not of the shapes "
            f"{target.shape} and {background.shape}. Cut the noise to the signal's length."
        )
    levels = {"signal": rms(target[over]), "noise": rms(background[over])}
    for name, level in levels.items():
        if not 0 < level < np.inf:
            raise HeschlError(f"The {name} is silent or not finite, so no SNR can be set.")
    if not snr_db > -np.inf:
        raise HeschlError(f"The SNR must be a number of decibels, not {snr_db}.")
    gain = levels["signal"] / levels["noise"] * 10 ** (-snr_db / 20)
    return np.asarray(target + gain * background, np.float32)
