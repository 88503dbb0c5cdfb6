"""From long sounds to the BOLD signal that each unit's activity would cause."""

from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from heschl import Context, progress
from heschl_benchmarks.protocols.time_bins import series_of
from heschl_benchmarks.studies.fmri.runs import BoldRun
from heschl_benchmarks.studies.images.glm import boxcar_responses
from heschl_benchmarks.studies.timeline.windows import Window

RATE = 5
"""Of the activations. The haemodynamic response passes nothing near it."""
_HRF_SECONDS = 32
_WINDOWS_AT_ONCE, _BINS_AT_ONCE = 8, 500
_KNOTS_SECONDS = np.array([0, 2, 4, 8, 12, 16, 24, 32, 64])
_LAST_SECONDS, _LEAST_SHARE, _SCANS_A_DIRECTION = 4, 1e-5, 4


def regressors(
    context: Context, windows: Mapping[str, Sequence[Window]], run: BoldRun
) -> dict[str, NDArray[np.float32]]:
    """By layer, `(scan, unit)`. Silence is no activity. Few windows are held at once."""
    played = [
        window
        for name in dict.fromkeys(event.sound for event in run.events)
        for window in windows[name]
    ]
    played.sort(key=lambda window: window.seconds)
    groups = [list(alike) for _, alike in groupby(played, lambda window: window.seconds)]
    chunks = [
        group[start : start + _WINDOWS_AT_ONCE]
        for group in groups
        for start in range(0, len(group), _WINDOWS_AT_ONCE)
    ]
    by_layer: dict[str, NDArray[np.float32]] = {}
    for chunk in progress.track(chunks, f"Playing {run.keys.bold.name}"):
        layers = series_of(context, [window.sound for window in chunk], RATE)
        for name, series in layers.items():
            total = by_layer.setdefault(
                name, np.zeros((len(run.times), series.shape[1]), np.float32)
            )
            for window, values in zip(chunk, series.values, strict=True):
                weights = _weights(window, values.shape[1], run)
                reached = weights.any(axis=1)
                total[reached] += weights[reached].astype(np.float32) @ values.T
    return by_layer


def deaf_directions(run: BoldRun) -> NDArray[np.float32]:
    """`(kept scan, direction)`: an orthonormal basis of what a deaf model could predict.

    Its activity is any broken line in the time since a sound's onset, with a ramp over the
    sound's last seconds, and an impulse at each of its ends.
    """
    columns = np.zeros((len(run.times), len(_KNOTS_SECONDS) + 3))
    for event in run.events:
        edges = np.linspace(0, event.seconds, max(1, round(event.seconds * RATE)) + 1)
        times = (edges[:-1] + edges[1:]) / 2
        lines = [np.interp(times, _KNOTS_SECONDS, knot) for knot in np.eye(len(_KNOTS_SECONDS))]
        ramp = (1 - (event.seconds - times) / _LAST_SECONDS).clip(0)
        impulses = [(times == time) / edges[1] for time in times[[0, -1]]]
        activity = np.column_stack([*lines, ramp, *impulses])
        # In stretches, since all scans by all bins would grow with the square of a sound's length.
        for first in range(0, len(activity), _BINS_AT_ONCE):
            bins = activity[first : first + _BINS_AT_ONCE]
            stretch = event.onset + edges[first : first + len(bins) + 1]
            is_reached = (run.times > stretch[0]) & (run.times < stretch[-1] + _HRF_SECONDS)
            columns[is_reached] += _response(run.times[is_reached], stretch) @ bins
    directions, sizes, _ = np.linalg.svd(run.cleaned(columns), full_matrices=False)
    is_real = sizes > _LEAST_SHARE * np.linalg.norm(columns[run.kept], 2)
    return directions[:, is_real][:, : run.kept.sum() // _SCANS_A_DIRECTION]


def _response(times: NDArray[np.float64], edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """`(time, bin)`: the response to an activity of 1 between each two edges."""
    return boxcar_responses(edges[:-1], np.diff(edges), times, "glover")


def _weights(window: Window, bins: int, run: BoldRun) -> NDArray[np.float64]:
    """`(scan, bin)`: the response at each scan to each bin of the window, whenever that played."""
    edges = np.r_[window.start + np.arange(bins) / RATE, window.start + window.seconds]
    weights = np.zeros((len(run.times), bins))
    for event in (event for event in run.events if event.sound == window.source):
        heard = event.onset + edges.clip(
            window.used[0], max(window.used[0], min(window.used[1], event.seconds))
        )
        weights += _response(run.times, heard)
    return weights
