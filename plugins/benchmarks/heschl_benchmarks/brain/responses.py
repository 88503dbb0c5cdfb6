"""The protocol that all benchmarks of brain responses share, with or without time."""

import math
from abc import abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from heschl import (
    Benchmark,
    Context,
    EncodingMetric,
    Evaluation,
    HeschlError,
    Model,
    NotApplicableError,
    Pooling,
    Sound,
    label_responses,
)
from heschl.contracts import CATEGORY_ONLY, Readout, responses_to, with_audio
from heschl.errors import some_of

RATE = 25


class ResponseBenchmark(Benchmark):
    """Sounds and the responses to them, scored by any encoding or similarity metric."""

    rate: float = RATE
    """For responses with time: their bins a second."""

    @abstractmethod
    def responses(self) -> xr.DataArray:
        """`presentation` x `neuroid` [x `time_bin`], in the order of `stimuli`.

        With repetitions, that order comes once for each.
        """

    def controls(self) -> dict[str, xr.DataArray]:
        """Features that owe nothing to the model, whose scores are shown beside its own."""
        return {}

    def neither_speech_nor_music(self) -> list[str]:
        """The ids of the sounds that are neither speech nor music, if the sounds are labelled."""
        return []

    def evaluate(self, model: Model, metric: Any, context: Context) -> Evaluation:
        responses, layers = self._responses_and_layers(context)
        controls = {
            name: self.score_layers(metric, {name: features}, responses).score
            for name, features in self.controls().items()
        }
        return self.score_layers(metric, layers, responses).adding(extras=controls)

    def evaluate_beyond(
        self, metric: Any, context: Context, baseline: Context | None
    ) -> Evaluation:
        if not isinstance(metric, EncodingMetric):
            raise HeschlError(f"The metric {metric.card.name} takes no baseline. Use ridge-r2.")
        metric.given({})  # one that takes none says so before any model has run
        given = (
            self._responses_and_layers(baseline)[1]
            if baseline
            else {CATEGORY_ONLY: self.category_features()}
        )
        responses, layers = self._responses_and_layers(context)
        return self.score_layers(metric.given(given), layers, responses)

    def fitted(self, context: Context, device: Any, without: Collection[str] = ()) -> Readout:
        from heschl_metrics.ridge.fitted import FittedRidge

        responses = self.responses()
        if "time_bin" in responses.dims or "baseline_category" in responses.coords:
            raise HeschlError(
                f"A fitted model gives each target's plain mean response to a sound, and "
                f"{self.card.name} scores something else. Use one such as nh2015-components."
            )
        ids = set(responses["stimulus_id"].values.tolist())
        if unknown := sorted(set(without) - ids):
            raise HeschlError(f"{self.card.name} has no sound {some_of(unknown)} to leave out.")
        responses, layers = self._responses_and_layers(context)
        return FittedRidge(layers, responses_to(responses, ids - set(without)), device)

    def category_features(self) -> xr.DataArray:
        """Features with a unit for each category, which is 1 throughout its sounds."""
        labels, responses = self.categories(), self.responses()
        if unlabelled := sorted(set(responses["stimulus_id"].values.tolist()) - labels.keys()):
            raise HeschlError(
                f"In {self.card.name}, {some_of(unlabelled, 3)} has no category. A study's table "
                "may give each sound one, in a column `category`."
            )
        one_hot = np.array(list(labels.values()))[:, None] == np.unique(list(labels.values()))
        features = label_responses(one_hot.astype(float), list(labels))
        if "time_bin" not in responses.dims:
            return features
        starts = responses["time_bin_start"].values
        return features.expand_dims({"time_bin": len(starts)}, 2).assign_coords(
            time_bin_start=("time_bin", starts)
        )

    def score_layers(
        self, metric: Any, layers: Mapping[str, xr.DataArray], responses: xr.DataArray
    ) -> Evaluation:
        """Apply the metric, on the stimulus set's usual splits.

        Args:
            metric: The metric.
            layers: Each layer's activations.
            responses: The responses.

        Returns:
            The findings.
        """
        from heschl_metrics.protocol import score_responses

        return score_responses(metric, layers, responses)

    def _responses_and_layers(
        self, context: Context
    ) -> tuple[xr.DataArray, dict[str, xr.DataArray]]:
        responses, sounds = self.responses(), self.stimuli()
        is_timed = "time_bin" in responses.dims
        layers = series_of(context, sounds, self.rate) if is_timed else context.activations(sounds)
        return with_audio(responses, {sound.id: sound.digest for sound in sounds}), layers


_FEWEST_BINS = 2
_ROUNDING = 1e-6  # of a sample


def binned(
    responses: xr.DataArray, rate: float, start: float, sounds: Sequence[Sound]
) -> xr.DataArray:
    """At 25 Hz, from the sounds' onset until each sound or its recording ends, and then NaN.

    Sample i stands for the time from `start` + i / `rate` until the next.
    """
    edges = start + np.arange(responses.sizes["time_bin"] + 1) / rate
    bins = whole_bins(min(edges[-1], max(sound.seconds for sound in sounds)), RATE)
    if start >= 1 / RATE or bins < _FEWEST_BINS:
        raise HeschlError(
            f"The responses run from {start:g} to {edges[-1]:g} s, and must cover the sounds' "
            f"first {_FEWEST_BINS / RATE:g} s at least. Check the rate, in Hz, and the start, in s."
        )
    starts = np.arange(bins) / RATE
    ordered = responses.transpose(..., "time_bin").drop_vars("time_bin_start", errors="ignore")
    values = averaged_into(ordered.values, edges, np.arange(bins + 1) / RATE)
    coords = {**ordered.coords, "time_bin_start": ("time_bin", starts)}
    return until_each_end(xr.DataArray(values, coords, ordered.dims, attrs=responses.attrs), sounds)


def whole_bins(seconds: float, rate: float) -> int:
    """How many bins fit into a sound, whose last may lack a sample or two."""
    return math.floor(seconds * rate + 1e-2)


def until_each_end(responses: xr.DataArray, sounds: Sequence[Sound]) -> xr.DataArray:
    """The same array, now with NaN in the bins that end after their sound does."""
    starts = responses["time_bin_start"].values
    rate = 1 / (starts[1] - starts[0])
    bins = {sound.id: whole_bins(sound.seconds, rate) for sound in sounds}
    for values, name in zip(responses.values, responses["stimulus_id"].values, strict=True):
        values[..., np.round(starts * rate) >= bins.get(name, 0)] = np.nan
    return responses


def averaged_into(
    values: NDArray[Any], own_edges: NDArray[np.float64], edges: NDArray[np.float64]
) -> NDArray[Any]:
    """Each bin's mean of the samples on the last axis.

    A bin that has no sample, or a NaN, is NaN.
    """
    from scipy.sparse import csr_array

    cuts = np.union1d(own_edges, edges)
    cuts = cuts[(cuts >= max(own_edges[0], edges[0])) & (cuts <= min(own_edges[-1], edges[-1]))]
    is_real = np.diff(cuts) > _ROUNDING * np.diff(own_edges).min()
    lengths, middles = np.diff(cuts)[is_real], ((cuts[:-1] + cuts[1:]) / 2)[is_real]
    bins, samples = (own.searchsorted(middles) - 1 for own in (edges, own_edges))
    covered = np.bincount(bins, lengths, len(edges) - 1)
    shares = csr_array((lengths / covered[bins], (bins, samples)), (len(covered), values.shape[-1]))
    means = (shares @ values.reshape(-1, values.shape[-1]).T).T
    means[:, covered == 0] = np.nan
    return np.asarray(means.reshape(*values.shape[:-1], -1))


def series_of(
    context: Context, sounds: Sequence[Sound], rate: float = RATE, causal: float = 0
) -> dict[str, xr.DataArray]:
    """The activations of the layers that have time."""
    layers = context.activations(sounds, Pooling("series", rate, causal))
    if not layers:
        raise NotApplicableError("none of the model's layers has time")
    return layers


def require_bins(layers: Mapping[str, xr.DataArray], bins: int) -> None:
    """Stored features may end before the sounds do."""
    for name, layer in layers.items():
        if layer.sizes["time_bin"] < bins or layer.isel(time_bin=bins - 1).isnull().any():
            raise HeschlError(f"The layer {name} ends before the sounds do. Give all its frames.")
