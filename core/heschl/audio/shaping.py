"""What the sounds that Heschl synthesises share: their rate, their level and their edges."""

import numpy as np
from numpy.typing import NDArray

from heschl.audio.mixing import rms
from heschl.audio.sounds import Wave

SAMPLE_RATE = 44_100
LEVEL = 0.05


def at_level(wave: NDArray[np.floating]) -> Wave:
    """With an RMS of 0.05."""
    return np.asarray(wave * (LEVEL / rms(wave)), np.float32)


def gated(wave: NDArray[np.floating], seconds: float) -> NDArray[np.floating]:
    """Faded in and out by raised cosines of this length."""
    from_edge = np.minimum(np.arange(len(wave)), np.arange(len(wave))[::-1]) / SAMPLE_RATE
    return np.asarray(wave * np.sin(np.pi / 2 * np.minimum(1, from_edge / seconds)) ** 2)
