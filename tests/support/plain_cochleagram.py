"""The cochleagram by its definition: a full-length inverse FFT for every band."""

from functools import cache

import numpy as np
import scipy.fft
import scipy.signal

from heschl.audio import cochlea


@cache
def analytic_filters(size):
    gains = cochlea.filter_gains(np.fft.rfftfreq(size, 1 / cochlea.SAMPLE_RATE))
    gains[:, 1:-1] *= 2
    return gains.astype(np.float32)


def plain_cochleagram(wave):
    frames = cochlea.padded_frames(len(wave))
    size = frames * 80
    with scipy.fft.set_workers(-1):
        analytic = scipy.fft.ifft(analytic_filters(size) * scipy.fft.rfft(wave, size), size)
        envelopes = scipy.signal.resample_poly(np.abs(analytic), 1, 80, axis=1, padtype="wrap")
    return envelopes[:, : round(len(wave) / 80)].clip(0) ** 0.3
