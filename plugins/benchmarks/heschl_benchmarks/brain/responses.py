"""The protocol that all benchmarks of brain responses share, with or without time."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from heschl import (
    Benchmark,
    Context,
    Evaluation,
    HeschlError,
    Model,
    NotApplicableError,
    Pooling,
    Sound,
)
from heschl.contracts import with_audio


class ResponseBenchmark(Benchmark):
    """Sounds and the responses to them, scored by any encoding or similarity metric."""

    @abstractmethod
    def responses(self) -> xr.DataArray:
        """`presentation` x `neuroid` [x `time_bin`], in the order of `stimuli`.

        With repetitions, that order comes once for each.
        """

    def controls(self) -> dict[str, xr.DataArray]:
        """Features that owe nothing to the model, whose scores are shown beside its own."""
        return {}

    def neither_speech_nor_music(self) -> list[str]:
        """The ids of such sounds, if the stimuli are labelled."""
        return []

    def evaluate(self, model: Model, metric: Any, context: Context) -> Evaluation:
        from heschl_metrics.protocol import score_responses

        responses, sounds = self.responses(), self.stimuli()
        responses = with_audio(responses, {sound.id: sound.digest for sound in sounds})
        is_timed = "time_bin" in responses.dims
        layers = series_of(context, sounds) if is_timed else context.activations(sounds)
        evaluation = score_responses(metric, layers, responses)
        controls = {
            name: score_responses(metric, {name: features}, responses).score
            for name, features in self.controls().items()
        }
        return evaluation.adding(extras=controls)


RATE = 25
_FEWEST_BINS = 2


def binned(
    responses: xr.DataArray, rate: float, start: float, sounds: Sequence[Sound]
) -> xr.DataArray:
    """At 25 Hz, from the sounds' onset until the shortest sound or the recording ends.

    Sample i stands for the time from `start` + i / `rate` until the next.
    """
    edges = start + np.arange(responses.sizes["time_bin"] + 1) / rate
    bins = math.floor(min(edges[-1], *(sound.seconds for sound in sounds)) * RATE + 1e-2)
    if start >= 1 / RATE or bins < _FEWEST_BINS:
        raise HeschlError(
            f"The responses run from {start:g} to {edges[-1]:g} s, and must cover the sounds' "
            f"first {_FEWEST_BINS / RATE:g} s at least. Check the rate, in Hz, and the start, in s."
        )
    starts = np.arange(bins) / RATE
    overlap = np.minimum(edges[1:, None], starts + 1 / RATE) - np.maximum(edges[:-1, None], starts)
    shares = overlap.clip(0) / overlap.clip(0).sum(axis=0)
    ordered = responses.transpose(..., "time_bin").drop_vars("time_bin_start", errors="ignore")
    used = shares.any(axis=1)
    values = ordered.values[..., used] @ shares[used]
    coords = {**ordered.coords, "time_bin_start": ("time_bin", starts)}
    return xr.DataArray(values, coords, ordered.dims, attrs=responses.attrs)


def series_of(
    context: Context, sounds: Sequence[Sound], rate: float = RATE
) -> dict[str, xr.DataArray]:
    """The activations of the layers that have time."""
    layers = context.activations(sounds, Pooling("series", rate))
    if not layers:
        raise NotApplicableError("none of the model's layers has time")
    return layers


def require_bins(layers: Mapping[str, xr.DataArray], bins: int) -> None:
    """Stored features may end before the sounds do."""
    for name, layer in layers.items():
        if layer.sizes["time_bin"] < bins or layer.isel(time_bin=bins - 1).isnull().any():
            raise HeschlError(f"The layer {name} ends before the sounds do. Give all its frames.")
