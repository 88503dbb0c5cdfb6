"""The metric `lagged-ridge`: responses over time, from the activations of the last 400 ms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray

from heschl import EncodingMetric, Evaluation, HeschlError, progress
from heschl.compute import full_precision
from heschl.contracts import Resamples, Split, average_repetitions
from heschl_metrics.grouping import Grouping, Summary, evaluation_of
from heschl_metrics.inputs.aligned import Aligned
from heschl_metrics.inputs.arrays import require_finite
from heschl_metrics.ridge.explained_variance import median, weighted_r2_over_time
from heschl_metrics.ridge.folded import fit_by_folds, principal_axes
from heschl_metrics.ridge.r2 import BOOTSTRAP_STRETCH

LONGEST_LAG = 0.4
COMPONENTS = 100
FOLDS = 4
_EXAMPLES = 4
_NOTE = (
    "The training sounds' mean time course is removed from responses and activations, so an onset "
    "response earns nothing. Scores are uncorrected for noise."
)


@dataclass(frozen=True)
class _Fit:
    """One layer on one split. The last axis of each is the target."""

    error: torch.Tensor
    r2: torch.Tensor
    """By weighting: the data themselves, and then each resample."""
    lag_weight: torch.Tensor
    example: torch.Tensor
    """`(measured or predicted, sound, time)`, for a few of the test sounds."""


class LaggedRidge(EncodingMetric):
    """All arrays have a third dimension, `time_bin`, with the same `time_bin_start` from 0."""

    def __call__(
        self,
        layers: Mapping[str, xr.DataArray],
        responses: xr.DataArray,
        splits: Sequence[Split],
        resamples: Resamples | None = None,
    ) -> Evaluation:
        data = _Timecourses(average_repetitions(responses), resamples, self.device)
        grouping, fits = Grouping(responses), []

        def summarise(r2: Sequence[torch.Tensor]) -> Summary:
            values = median(r2).numpy(force=True)
            return grouping.summarise(grouping.explained_variance, values, BOOTSTRAP_STRETCH)

        forced, best = {}, list[_Fit]()
        with full_precision(self.device):
            for name in progress.track(list(layers), "Fitting layers over time"):
                x = data.features(layers[name], name)
                own = [data.fit(x, split) for split in splits]
                forced[name] = summarise([fit.r2 for fit in own]).brief()
                fits.append(torch.stack([torch.stack([fit.r2[0], fit.error]) for fit in own]))
                best = [*map(_better, best, own)] if best else own
        r2, error = torch.stack(fits).permute(2, 3, 0, 1).numpy(force=True)
        measured, predicted = best[0].example.numpy(force=True)
        by_layer, shown = ("target", "layer", "split"), ("example", "time", "target")
        detail = xr.Dataset(
            {
                "r2": (by_layer, r2),
                "fold_error": (by_layer, error),
                "chosen_layer": (("target", "split"), error.argmin(axis=1)),
                "score": ("target", median([fit.r2[0] for fit in best]).numpy(force=True)),
                "lag_weight": (
                    ("lag", "target"),
                    torch.stack([fit.lag_weight for fit in best]).mean(dim=0).numpy(force=True),
                ),
                "measured": (shown, measured),
                "predicted": (shown, predicted),
            },
            coords={
                "layer": list(layers),
                "split": np.arange(len(splits)),
                "lag": data.lags,
                "time": data.times,
                "example": data.examples(splits[0]),
                **data.joined.target_coords(),
            },
        )
        return evaluation_of(
            summarise([fit.r2 for fit in best]), forced, notes=(_NOTE,), detail=detail
        )


class _Timecourses:
    """The responses as `(sound, time, target)`, with the sounds in natural order."""

    def __init__(
        self, responses: xr.DataArray, resamples: Resamples | None, device: torch.device
    ) -> None:
        self.joined = Aligned({}, responses.isel(time_bin=0, drop=True))
        self.times = responses["time_bin_start"].values
        self.lags = self.times[self.times < LONGEST_LAG + 1e-6]
        self._device = device
        self._y, self._scale = self._tensor(responses, "the responses", per_unit=True)
        ids = responses["stimulus_id"].values.tolist()
        self._unit_of = dict(
            zip(
                ids,
                responses.coords.get("stimulus_group", responses["stimulus_id"]).values,
                strict=True,
            )
        )
        self._counts = np.ones((1, len(ids)))
        if resamples:
            self._counts = np.vstack([self._counts, self.joined.counts(resamples)])

    def features(self, layer: xr.DataArray, name: str) -> torch.Tensor:
        layer = layer.isel(time_bin=slice(len(self.times)))
        if layer.sizes["time_bin"] < len(self.times) or not np.allclose(
            layer["time_bin_start"], self.times
        ):
            raise HeschlError(f"The time bins of the layer {name} are not those of the responses.")
        return self._tensor(layer, f"the layer {name}", per_unit=False)[0]

    def examples(self, split: Split) -> list[str]:
        """Test sounds from the least response to the most, however well they are predicted."""
        order = self._y[self.joined.rows(split.test)].mean(dim=(1, 2)).argsort().tolist()
        return [
            split.test[order[round(place)]] for place in np.linspace(0, len(order) - 1, _EXAMPLES)
        ]

    def fit(self, x: torch.Tensor, split: Split) -> _Fit:
        train, test = self.joined.rows(split.train), self.joined.rows(split.test)
        (x_train, x_test), (y_train, y_test) = (
            _less_training_mean(values, train, test) for values in (x, self._y)
        )
        axes = principal_axes(x_train.flatten(0, 1), COMPONENTS)
        x_train, x_test = x_train @ axes, x_test @ axes
        fit = fit_by_folds(self._lagged(x_train), y_train.flatten(0, 1), self._folds(split))
        predicted = (self._lagged(x_test) @ fit.weights).view_as(y_test)
        weights = fit.weights.unflatten(0, (len(self.lags), -1))
        flat = x_train.flatten(0, 1)
        # The deviation of what each lag adds to the prediction.
        by_lag = (weights * (flat.T @ flat / len(flat) @ weights)).sum(dim=1).clamp_min(0).sqrt()
        shown = [split.test.index(name) for name in self.examples(split)]
        example = torch.stack([y_test[shown], predicted[shown]])
        r2 = weighted_r2_over_time(predicted, y_test, y_test.new_tensor(self._counts[:, test]))
        return _Fit(fit.error, r2, by_lag * self._scale, example * self._scale)

    def _folds(self, split: Split) -> NDArray[np.intp]:
        units = np.unique([self._unit_of[name] for name in split.train], return_inverse=True)[1]
        if not units.any():  # one group is all there is to train on
            units = np.arange(len(units))
        return np.repeat(units % FOLDS, len(self.times))

    def _lagged(self, x: torch.Tensor) -> torch.Tensor:
        """`(sound x time, lag x unit)`. Before its onset, every sound is the same."""
        padded, bins = torch.nn.functional.pad(x, (0, 0, len(self.lags) - 1, 0)), x.shape[1]
        starts = reversed(range(len(self.lags)))
        return torch.cat([padded[:, start : start + bins] for start in starts], dim=2).flatten(0, 1)

    def _tensor(
        self, array: xr.DataArray, what: str, *, per_unit: bool
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Less the first sound's time course, so that a shared one is exactly 0; and its scale."""
        array = array.swap_dims(presentation="stimulus_id").transpose(
            "stimulus_id", "time_bin", "neuroid"
        )
        values = array.sel(stimulus_id=self.joined.stimulus_ids).values
        require_finite(values, what)
        values -= values[0].copy()
        scale = np.maximum(values.max(axis=(0, 1)), -values.min(axis=(0, 1)))
        scale = scale if per_unit else scale.max(keepdims=True)
        values /= np.where(scale > 0, scale, 1)
        return tuple(
            torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(self._device)
            for array in (values, scale)
        )  # type: ignore[return-value]


def _less_training_mean(
    values: torch.Tensor, train: NDArray[np.intp], test: NDArray[np.intp]
) -> tuple[torch.Tensor, torch.Tensor]:
    own = values[train]
    mean = own.mean(dim=0)
    return own.sub_(mean), values[test].sub_(mean)


def _better(a: _Fit, b: _Fit) -> _Fit:
    """For each target, the fit with the smaller error in training."""
    keep = a.error <= b.error
    return _Fit(**{name: torch.where(keep, own, getattr(b, name)) for name, own in vars(a).items()})
