"""Playing clicks to a model, to see that its frames lie at the times that Heschl gives them."""

from collections.abc import Callable, Iterable

import numpy as np

from heschl.compute.devices import seeded
from heschl.contracts.model import Activations, LayerInfo, Pooling, Waves

_SHARES = (0.3, 0.7)  # of the sound's length
_BINS = 100
_CLICK_SECONDS, _BACKGROUND_LEVEL = 0.01, 0.003
_LEAST_REACH_SECONDS, _LEAST_REACH_FRAMES = 0.1, 1.5
_LEAST_SHARE_OF_PEAK = 0.25


def misplaced_clicks(
    extract: Callable[[Waves, Pooling], Activations],
    layers: Iterable[LayerInfo],
    rate: int,
    seconds: float,
) -> list[str]:
    """A sentence for each layer that hardly changes at either click's time, and does elsewhere.

    A layer that hears the whole sound at once may change everywhere, and passes.
    """
    rng, width = np.random.default_rng(0), max(1, round(_CLICK_SECONDS * rate))
    quiet = rng.normal(0, _BACKGROUND_LEVEL, (1, round(seconds * rate))).astype(np.float32)
    clicks, bin_times = np.multiply(_SHARES, seconds), (np.arange(_BINS) + 0.5) * seconds / _BINS

    def response(click: float | None) -> Activations:
        wave = quiet.copy()
        if click is not None:
            wave[0, round(click * rate) :][:width] = rng.uniform(-1, 1, width)
        with seeded(0):
            return extract(wave, Pooling("series", _BINS / seconds))

    before, *after = map(response, (None, *clicks))
    found = []
    for layer in layers:
        if not layer.frame_rate or layer.name not in before:
            continue
        changes = np.array(
            [np.linalg.norm((own[layer.name] - before[layer.name])[0], axis=0) for own in after]
        )
        reach = max(_LEAST_REACH_SECONDS, seconds / _BINS, _LEAST_REACH_FRAMES / layer.frame_rate)
        times = bin_times[: changes.shape[1]]
        nearby = np.where(np.abs(times - clicks[:, None]) <= reach, changes[:, :_BINS], 0).max(
            axis=1
        )
        if (nearby < _LEAST_SHARE_OF_PEAK * changes.max(axis=1)).all():
            landed = bin_times[min(changes[-1].argmax(), _BINS - 1)]
            found.append(f"a click at {clicks[-1]:.2f} s lands at {landed:.2f} s in {layer.name}")
    return found
