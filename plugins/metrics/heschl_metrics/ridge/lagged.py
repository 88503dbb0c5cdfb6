"""The lagged ridge: responses over time, from the activations of the last few hundred ms."""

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
from heschl_metrics.ridge.ccnorm import CcNorm
from heschl_metrics.ridge.explained_variance import median, weighted_r2_over_time
from heschl_metrics.ridge.folded import fit_by_folds, principal_axes
from heschl_metrics.ridge.r2 import BOOTSTRAP_STRETCH

FOLDS = 4
_EXAMPLES = 4
_JOINED_STRETCH = 2**0.5
"""Each of two sounds helps to predict the other. Near chance, fixed fits show half the variance."""
_CCNORM_NOTE = "Each target's correlation is divided by the best that its noise allows (CCnorm)."
_NOTE = (
    "The training sounds' mean time course is removed from responses and activations, so an onset "
    "response earns nothing. Scores are uncorrected for noise."
)


@dataclass(frozen=True)
class _Fit:
    """One layer on one split. The last axis of each is the target."""

    error: torch.Tensor
    outcome: torch.Tensor
    """r² by weighting, from the data themselves on. For CCnorm, the predictions."""
    lag_weight: torch.Tensor
    example: torch.Tensor
    """`(measured or predicted, sound, time)`, for a few of the test sounds."""


class LaggedRidge(EncodingMetric):
    """All arrays have a third dimension, `time_bin`, with even `time_bin_start`s.

    The layers' bins start at 0. The responses' may start later, which leaves the onset unscored.

    Args:
        longest_lag: In seconds.
        components: How many principal components of a layer are kept.
        bin_seconds: The bins that both are averaged into. By default, those that they come in.
        ccnorm: Whether to join the held-out predictions of all the splits, which must then test
            each sound once, and score them by CCnorm. Otherwise the mean time course is removed,
            and the score is the median r² over the splits.
    """

    def __init__(
        self,
        longest_lag: float = 0.4,
        components: int = 100,
        bin_seconds: float | None = None,
        ccnorm: bool = False,
    ) -> None:
        self.longest_lag, self.components = longest_lag, components
        self.bin_seconds, self.ccnorm = bin_seconds, ccnorm

    def __call__(
        self,
        layers: Mapping[str, xr.DataArray],
        responses: xr.DataArray,
        splits: Sequence[Split],
        resamples: Resamples | None = None,
    ) -> Evaluation:
        responses = in_bins(responses, self.bin_seconds)
        data = _Timecourses(average_repetitions(responses), resamples, self)
        grouping, errors, by_layer = Grouping(responses), [], []
        tested = [name for split in splits for name in split.test]
        measure = CcNorm(responses, tested) if self.ccnorm else None

        def scores(fits: Sequence[_Fit]) -> NDArray[np.floating]:
            outcomes = [fit.outcome for fit in fits]
            if measure is None:
                return median(outcomes).numpy(force=True)
            return measure(torch.cat(outcomes), data.counts[:, data.joined.rows(tested)])

        def summarise(values: NDArray[np.floating]) -> Summary:
            pool = grouping.median_of_known if measure else grouping.explained_variance
            stretch = _JOINED_STRETCH if measure else BOOTSTRAP_STRETCH
            return grouping.summarise(pool, values, stretch)

        forced, best = {}, list[_Fit]()
        with full_precision(self.device):
            for name in progress.track(list(layers), "Fitting layers over time"):
                x = data.features(in_bins(layers[name], self.bin_seconds), name)
                own = [data.fit(x, split) for split in splits]
                forced[name] = summarise(values := scores(own)).brief()
                errors.append(np.array([fit.error.numpy(force=True) for fit in own]))
                by_layer.append(values[0] if measure else [fit.outcome[0].tolist() for fit in own])
                best = [*map(_better, best, own)] if best else own
            chosen = scores(best)

        error, shown = np.transpose(errors, (2, 0, 1)), ("example", "time", "target")
        measured, predicted = best[0].example.numpy(force=True)
        lag_weight = torch.stack([fit.lag_weight for fit in best]).mean(dim=0)
        forced_values = np.moveaxis(np.array(by_layer, np.float32), -1, 0)
        each_split = ("target", "layer", "split")
        detail = xr.Dataset(
            {
                "ccnorm" if measure else "r2": (each_split[: forced_values.ndim], forced_values),
                "fold_error": (each_split, error),
                "chosen_layer": (("target", "split"), error.argmin(axis=1)),
                "score": ("target", chosen[0]),
                "lag_weight": (("lag", "target"), lag_weight.numpy(force=True)),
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
        note = _CCNORM_NOTE if measure else _NOTE
        return evaluation_of(summarise(chosen), forced, notes=(note,), detail=detail)


class _Timecourses:
    """The responses as `(sound, time, target)`, with the sounds in natural order."""

    def __init__(
        self, responses: xr.DataArray, resamples: Resamples | None, options: LaggedRidge
    ) -> None:
        self.joined = Aligned({}, responses.isel(time_bin=0, drop=True))
        self.times = responses["time_bin_start"].values
        step = self.times[1] - self.times[0]
        self._grid = np.concatenate([np.arange(round(self.times[0] / step)) * step, self.times])
        """The bins from the onset on, whether or not they are scored."""
        self.lags = self._grid[self._grid < options.longest_lag + 1e-6]
        self._options = options
        self._y, self._scale, self._origin = self._tensor(responses, "the responses", per_unit=True)
        ids = responses["stimulus_id"].values.tolist()
        self._unit_of = dict(
            zip(
                ids,
                responses.coords.get("stimulus_group", responses["stimulus_id"]).values,
                strict=True,
            )
        )
        self.counts = np.ones((1, len(ids)))
        if resamples:
            self.counts = np.vstack([self.counts, self.joined.counts(resamples)])

    def features(self, layer: xr.DataArray, name: str) -> torch.Tensor:
        layer = layer.isel(time_bin=slice(len(self._grid)))
        if layer.sizes["time_bin"] < len(self._grid) or not np.allclose(
            layer["time_bin_start"], self._grid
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
        over = (0, 1) if self._options.ccnorm else (0,)
        x_train, x_test, _ = _less_training_mean(x, train, test, over)
        y_train, y_test, y_mean = _less_training_mean(self._y, train, test, over)
        axes = principal_axes(x_train.flatten(0, 1), self._options.components)
        x_train, x_test = x_train @ axes, x_test @ axes
        design = self._lagged(x_train)
        centre = design.mean(dim=0)  # 0, unless the onset is left out or lags reach before it
        fit = fit_by_folds(design.sub_(centre), y_train.flatten(0, 1), self._folds(split))
        predicted = (self._lagged(x_test).sub_(centre) @ fit.weights).view_as(y_test)
        weights = fit.weights.unflatten(0, (len(self.lags), -1))
        flat = x_train.flatten(0, 1)
        # The deviation of what each lag adds to the prediction.
        by_lag = (weights * (flat.T @ flat / len(flat) @ weights)).sum(dim=1).clamp_min(0).sqrt()
        shown = [split.test.index(name) for name in self.examples(split)]
        example = torch.stack([y_test[shown], predicted[shown]]) * self._scale
        if self._options.ccnorm:
            # Joined as they are, the folds' predictions would give noise a negative score. The
            # training mean is low just where the test sounds' is high, and a fold is shrunk least
            # just when its test sounds are those that disagree with the rest.
            size = (design @ fit.weights).std(dim=0)
            outcome = predicted / size.where(size > 0, 1)
            example = example + y_mean * self._scale + self._origin
        else:
            counts = y_test.new_tensor(self.counts[:, test])
            outcome = weighted_r2_over_time(predicted, y_test, counts)
        return _Fit(fit.error, outcome, by_lag * self._scale, example)

    def _folds(self, split: Split) -> NDArray[np.intp]:
        units = np.unique([self._unit_of[name] for name in split.train], return_inverse=True)[1]
        if not units.any():  # one group is all there is to train on
            units = np.arange(len(units))
        return np.repeat(units % FOLDS, len(self.times))

    def _lagged(self, x: torch.Tensor) -> torch.Tensor:
        """`(sound x time, lag x unit)`. Before its onset, every sound is the same."""
        padded, bins = torch.nn.functional.pad(x, (0, 0, len(self.lags) - 1, 0)), len(self.times)
        starts = (x.shape[1] - bins + start for start in reversed(range(len(self.lags))))
        return torch.cat([padded[:, start : start + bins] for start in starts], dim=2).flatten(0, 1)

    def _tensor(
        self, array: xr.DataArray, what: str, *, per_unit: bool
    ) -> tuple[torch.Tensor, ...]:
        """The values, their scale and their origin. What all the sounds share is exactly 0."""
        array = array.swap_dims(presentation="stimulus_id").transpose(
            "stimulus_id", "time_bin", "neuroid"
        )
        values = array.sel(stimulus_id=self.joined.stimulus_ids).values
        require_finite(values, what)
        origin = (values[0, 0] if self._options.ccnorm else values[0]).copy()
        values -= origin
        scale = np.maximum(values.max(axis=(0, 1)), -values.min(axis=(0, 1)))
        scale = scale if per_unit else scale.max(keepdims=True)
        values /= np.where(scale > 0, scale, 1)
        return tuple(
            torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(self._options.device)
            for array in (values, scale, origin)
        )


def in_bins(array: xr.DataArray, seconds: float | None) -> xr.DataArray:
    """Averaged into bins that hold a whole number of its own."""
    if seconds is None:
        return array
    starts = array["time_bin_start"].values
    factor = seconds / (starts[1] - starts[0])
    if round(factor) < 1 or not np.isclose(factor, round(factor)):
        raise HeschlError(
            f"Bins of {seconds:g} s can't be made from bins of {seconds / factor:g} s."
        )
    if (width := round(factor)) == 1:
        return array
    bins = array.coarsen(time_bin=width, boundary="trim").reduce(np.mean)
    return bins.assign_coords(
        time_bin_start=("time_bin", starts[::width][: bins.sizes["time_bin"]])
    )


def _less_training_mean(
    values: torch.Tensor, train: NDArray[np.intp], test: NDArray[np.intp], over: tuple[int, ...]
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    own = values[train]
    mean = own.mean(dim=over)
    return own.sub_(mean), values[test].sub_(mean), mean


def _better(a: _Fit, b: _Fit) -> _Fit:
    """For each target, the fit with the smaller error in training."""
    keep = a.error <= b.error
    return _Fit(**{name: torch.where(keep, own, getattr(b, name)) for name, own in vars(a).items()})
