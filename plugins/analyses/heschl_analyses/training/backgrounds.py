"""Drawing the noise behind a training sound."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from heschl import HeschlError, Sound
from heschl.audio import Wave, babble, duration, speech_shaped_noise
from heschl_analyses.training.recipe import Noise

_RECORDINGS = 12  # in one babble, or behind one spectrum
_MOST_SILENT_DRAWS = 100


def background(
    noise: Noise, files: Sequence[Path], samples: int, rate: int, rng: np.random.Generator
) -> Wave:
    """So many samples of it, at no particular level."""
    count = 1 if noise.kind == "recordings" else _RECORDINGS
    excerpts = [_excerpt(files, samples / rate, rate, rng) for _ in range(count)]
    if noise.backwards:
        excerpts = [excerpt[::-1] for excerpt in excerpts]
    if noise.kind == "babble":
        return babble(excerpts, samples, seed=rng, talkers=noise.talkers)
    if noise.kind == "shaped":
        return speech_shaped_noise(excerpts, samples, seed=rng)
    return np.resize(excerpts[0], samples)


def _excerpt(files: Sequence[Path], seconds: float, rate: int, rng: np.random.Generator) -> Wave:
    for _ in range(_MOST_SILENT_DRAWS):
        path = files[int(rng.integers(len(files)))]
        spare = duration(path) - seconds - 1e-3
        start, length = (rng.uniform(0, spare), seconds) if spare > 0 else (0, None)
        if (wave := Sound.from_file(path, start=start, seconds=length).wave(rate)).any():
            return wave
    raise HeschlError(f"The background sounds in {files[0].parent} are silent. Replace them.")
