"""A time series in which no bin hears its future, for any model."""

import math

import numpy as np

from heschl.contracts.model import Activations, Model, Pooling, Waves


def causal_series(
    model: Model, waves: Waves, pooling: Pooling, batch_seconds: float
) -> Activations:
    """Each bin is the last of a pass over the `causal` seconds that end with it.

    Silence stands for the time before the sound.
    """
    assert pooling.rate
    description = model.describe()
    step = description.sample_rate / pooling.rate
    length = round(math.ceil(pooling.causal * pooling.rate - 1e-9) * step)
    ends = np.round(np.arange(1, max(1, round(waves.shape[-1] / step)) + 1) * step).astype(int)
    padded = np.pad(waves, [(0, 0)] * (waves.ndim - 1) + [(length, math.ceil(step))])
    seconds = max(pooling.causal, description.input_seconds or 0)
    size = 1 if description.batch_dependent else max(1, int(batch_seconds / seconds))
    pasts = [sound[..., end : end + length] for sound in padded for end in ends]
    last_bins: dict[str, list[np.ndarray]] = {}
    for start in range(0, len(pasts), size):
        found = model.extract(
            np.stack(pasts[start : start + size]), Pooling("series", pooling.rate)
        )
        for layer, series in found.items():
            last_bins.setdefault(layer, []).append(series[..., -1].copy())
    return {
        layer: np.concatenate(bins).reshape(len(waves), len(ends), -1).swapaxes(1, 2)
        for layer, bins in last_bins.items()
    }
