"""Reading, resampling, analysing and mixing sounds."""

from typing import TYPE_CHECKING

from heschl.lazy import lazy_exports

if TYPE_CHECKING:
    from heschl.audio.cochlea import cochleagram
    from heschl.audio.decoding import read
    from heschl.audio.filters import low_pass
    from heschl.audio.mel import log_mel
    from heschl.audio.mixing import mix_at_snr, rms
    from heschl.audio.noises import babble, modulated_noise, pink_noise, speech_shaped_noise
    from heschl.audio.quilts import Quilt, fixed_segments, make_quilt
    from heschl.audio.ripples import dynamic_ripple
    from heschl.audio.sounds import Sound, resample
    from heschl.audio.stationarity import temporal_variability

__all__ = [
    "Quilt",
    "Sound",
    "babble",
    "cochleagram",
    "dynamic_ripple",
    "fixed_segments",
    "log_mel",
    "low_pass",
    "make_quilt",
    "mix_at_snr",
    "modulated_noise",
    "pink_noise",
    "read",
    "resample",
    "rms",
    "speech_shaped_noise",
    "temporal_variability",
]

__getattr__ = lazy_exports(__name__, __file__)
