"""The metric `ridge-r2`: held-out explained variance, with layer choice and noise correction."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray

from heschl import EncodingMetric, Estimate, Evaluation, NotApplicableError, progress
from heschl.compute import full_precision
from heschl.contracts import HeldOutRun, Resamples, Split
from heschl_metrics.grouping import Grouping, Summary, Values, evaluation_of
from heschl_metrics.inputs.aligned import Aligned
from heschl_metrics.ridge.explained_variance import median, weighted_r2
from heschl_metrics.ridge.folded import fit_by_folds, principal_axes
from heschl_metrics.ridge.reliability import (
    are_reliable,
    least_reliability,
    odd_even_correlation,
    reliability,
)
from heschl_metrics.ridge.solver import Ridge
from heschl_metrics.ridge.spectrum import PENALTIES, Features

BOOTSTRAP_STRETCH = 1.25
"""The bootstrap holds the fits fixed; without this it calls equal models different too often."""

_MOST_COMPONENTS = 1_000
_TARGETS_A_CHUNK = {"cpu": 512, "cuda": 16_384, "mps": 4_096}
_CORRECTED = "Scores are corrected for noise in the responses and in the predictions."
_SELECTED = "Only the targets that respond reliably from one repetition to the next are scored."
_UNCORRECTED = "Scores are uncorrected for noise, since the responses have no repetitions."


class RidgeR2(EncodingMetric):
    """Each target is predicted from the layer with the least leave-one-out error in training."""

    def __call__(
        self,
        layers: Mapping[str, xr.DataArray],
        responses: xr.DataArray,
        splits: Sequence[Split],
        resamples: Resamples | None = None,
    ) -> Evaluation:
        data = Aligned(layers, responses)
        if data.repetitions == 1:
            return self._evaluate(data, Grouping(responses), splits, resamples).adding(_UNCORRECTED)

        reliabilities, kept = self._reliabilities(data)
        if responses.attrs.get("targets_are_selected"):
            kept[:] = True
        if not kept.any():
            raise NotApplicableError(
                f"none of the {len(kept):,} targets responds reliably from one repetition to "
                "the next, so there is nothing to predict"
            )
        reliable = responses if kept.all() else responses.isel(neuroid=kept)
        grouping, everyone = Grouping(reliable), Grouping(responses)
        found = self._evaluate(Aligned(layers, reliable), grouping, splits, resamples)
        ceiling = grouping.summarise(grouping.explained_variance, reliabilities[None, kept]).score
        extras = {
            "ceiling of the uncorrected score": ceiling,
            "reliable targets": Estimate.of(kept.sum()),
            "unreliable targets": Estimate.of((~kept).sum()),
        }
        parts = {
            "groups": {name: found.groups.get(name) for name in everyone.groups},
            "subjects": {name: found.subjects.get(name) for name in everyone.subjects},
            "detail": _for_all_targets(found.detail, kept)
            .assign(reliability=("target", reliabilities), reliable=("target", kept))
            .assign_coords(data.target_coords()),
        }
        notes = [_CORRECTED] if kept.all() else [_CORRECTED, _SELECTED]
        return found.model_copy(update=parts).adding(*notes, extras=extras)

    def score_runs(
        self, x: torch.Tensor, y: torch.Tensor, folds: NDArray[np.intp], tests: Sequence[HeldOutRun]
    ) -> tuple[list[torch.Tensor], torch.Tensor]:
        axes = principal_axes(x, _MOST_COMPONENTS)
        fit = fit_by_folds(x @ axes, y, folds)
        return [
            weighted_r2(run.x @ axes @ fit.weights, run.y, run.weights) for run in tests
        ], fit.error

    def _reliabilities(self, data: Aligned) -> tuple[Values, NDArray[np.bool_]]:
        """Each target's reliability over all the stimuli, and whether that is more than chance."""
        found = torch.empty(2, data.targets, dtype=torch.float64)
        for chunk in _chunks_of(data, self.device):
            values = data.responses(self.device, chunk)
            found[:, chunk] = torch.stack([reliability(values), odd_even_correlation(values)]).cpu()
        return found[0].float().numpy(), are_reliable(found[1].numpy(), len(data.stimulus_ids))

    def _evaluate(
        self,
        data: Aligned,
        grouping: Grouping,
        splits: Sequence[Split],
        resamples: Resamples | None,
    ) -> Evaluation:

        def summarise(values: Values) -> Summary:
            return grouping.summarise(grouping.explained_variance, values, BOOTSTRAP_STRETCH)

        with full_precision(self.device):
            fits = _Fits(data, splits, resamples, self.device)
            names = data.layer_names
            forced = {}
            for name in progress.track(names, "Fitting layers") if resamples else names:
                corrected = raw = fits.add_layer(name)
                forced[name] = summarise(corrected).brief()
            if len(names) > 1 or data.repetitions > 1:
                corrected, raw = fits.at_chosen_layers()
        return evaluation_of(
            summarise(corrected),
            forced,
            extras={"uncorrected": summarise(raw).score} if data.repetitions > 1 else {},
            detail=fits.detail(corrected[0], raw[0]),
        )


def _chunks_of(data: Aligned, device: torch.device) -> Iterator[slice]:
    size = _TARGETS_A_CHUNK[device.type]
    return (slice(start, start + size) for start in range(0, data.targets, size))


def _for_all_targets(detail: xr.Dataset, kept: NDArray[np.bool_]) -> xr.Dataset:
    """Those that were left out hold NaN, and the layer -1."""
    unlabelled = detail.reset_coords(drop=True).assign_coords(target=np.flatnonzero(kept))
    return unlabelled.reindex(target=np.arange(len(kept)), fill_value={"chosen_layer": -1})


class _Fits:
    """The fits of every layer, split and target. Predictions are never kept.

    Scores come as `(1 + resample, target)`: the data themselves are the first weighting.
    """

    def __init__(
        self,
        data: Aligned,
        splits: Sequence[Split],
        resamples: Resamples | None,
        device: torch.device,
    ) -> None:
        self._data, self._device = data, device
        self._rows = [(data.rows(split.train), data.rows(split.test)) for split in splits]
        counts = np.ones((1, len(data.stimulus_ids)))
        if resamples is not None:
            counts = np.concatenate([counts, data.counts(resamples)])
        self._weights = [self._shares(counts[:, test]) for _, test in self._rows]
        self._ridges: list[list[Ridge]] = []
        shape = (len(data.layer_names), len(splits), data.targets)
        self._raw, self._error = torch.empty(2, *shape, device=device, dtype=torch.float32)
        self._attainable = torch.ones_like(self._raw)
        self._penalty = torch.empty(shape, dtype=torch.uint8, device=device)

    def add_layer(self, name: str) -> Values:
        """Fit the next layer, and give the scores with it forced."""
        features = Features(self._data.features(name), self._device, self._data.categories)
        self._ridges.append([Ridge(features.spectrum(*rows), self._device) for rows in self._rows])
        scores = self._new_scores()
        for chunk, responses in self._chunks():
            by_split = [self._fit(split, chunk, responses) for split in range(len(self._rows))]
            scores[:, chunk] = median(by_split).cpu()
        return scores

    def at_chosen_layers(self) -> tuple[Values, Values]:
        """The corrected and raw scores, with each target at its own layer in each split."""
        corrected = self._new_scores()
        raw = self._new_scores() if self._data.repetitions > 1 else corrected
        for chunk, responses in self._chunks():
            pairs = [self._refit(split, chunk, responses[0]) for split in range(len(self._rows))]
            corrected[:, chunk] = median([pair[0] for pair in pairs]).cpu()
            if raw is not corrected:
                raw[:, chunk] = median([pair[1] for pair in pairs]).cpu()
        return corrected, raw

    def detail(self, score: Values, raw_score: Values) -> xr.Dataset:
        """Every target's values, by layer and split."""

        def by_target(values: torch.Tensor) -> tuple[tuple[str, ...], np.ndarray]:
            return ("target", "layer", "split"), values.permute(2, 0, 1).numpy(force=True)

        dims, penalty = by_target(self._penalty)
        variables = {
            "r2": by_target((self._raw / self._attainable).clamp_max(1)),
            "loo_error": by_target(self._error),
            "penalty": (dims, PENALTIES.astype(np.float32)[penalty]),
            "chosen_layer": (("target", "split"), self._error.argmin(dim=0).T.numpy(force=True)),
            "score": (("target",), score.copy()),
        }
        if self._data.repetitions > 1:
            variables |= {
                "raw_r2": by_target(self._raw),
                "raw_score": (("target",), raw_score.copy()),
            }
        coords = {"layer": self._data.layer_names, "split": np.arange(len(self._rows))}
        return xr.Dataset(variables, coords={**coords, **self._data.target_coords()})

    def _fit(self, split: int, chunk: slice, responses: torch.Tensor) -> torch.Tensor:
        """Fit the newest layer to the mean response, and to each repetition by itself."""
        ridge, place = self._ridges[-1][split], (len(self._ridges) - 1, split, chunk)
        train, test = self._centred(ridge, split, responses)
        fits, width = len(train), train.shape[2]
        side_by_side = train.transpose(0, 1).flatten(1)
        choice = ridge.fit(side_by_side)
        predicted = choice.predicted.view(-1, fits, width).transpose(0, 1)
        variance = train[0].square().mean(dim=0)
        self._penalty[place] = choice.penalty[:width]
        self._error[place] = torch.where(variance > 0, choice.error[:width] / variance, 1)
        r2 = weighted_r2(predicted[0], test[0], self._weights[split])
        self._raw[place] = r2[0]
        if fits == 1:
            return r2
        floor = least_reliability(len(self._data.stimulus_ids))
        of_response, of_prediction = (
            reliability(values[1:]).clamp_min(floor) for values in (test, predicted)
        )
        self._attainable[place] = of_response * of_prediction
        return r2.div_(self._attainable[place]).clamp_max_(1)

    def _refit(
        self, split: int, chunk: slice, response: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Predict again from each target's chosen layer, at the penalty that it had there."""
        train, test = self._centred(self._ridges[0][split], split, response)
        chosen = self._error[:, split, chunk].argmin(dim=0, keepdim=True)
        penalty = self._penalty[:, split, chunk].gather(0, chosen)[0].long()
        predicted = torch.empty_like(test)
        for layer in chosen.unique().tolist():
            own = chosen[0] == layer
            predicted[:, own] = self._ridges[layer][split].predict(train[:, own], penalty[own])
        r2 = weighted_r2(predicted, test, self._weights[split])
        return (r2 / self._attainable[:, split, chunk].gather(0, chosen)).clamp_max_(1), r2

    def _centred(
        self, ridge: Ridge, split: int, responses: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        train, test = self._rows[split]
        return ridge.baseline.removed(responses[..., train, :], responses[..., test, :])

    def _chunks(self) -> Iterator[tuple[slice, torch.Tensor]]:
        """Chunks of targets, as `(mean and each repetition, stimulus, target)` in float32.

        Ridge ignores a target's offset and scale, so they are removed while still in float64.
        """
        for chunk in _chunks_of(self._data, self._device):
            values = self._data.responses(self._device, chunk)
            if len(values) > 1:
                values = torch.cat([values.mean(dim=0, keepdim=True), values])
            values -= values[:, :1].clone()
            values -= values.mean(dim=1, keepdim=True)
            scale = values.abs().amax(dim=(0, 1))
            yield chunk, values.div_(torch.where(scale > 0, scale, 1)).float().to(self._device)

    def _new_scores(self) -> Values:
        return np.empty((len(self._weights[0]), self._data.targets), np.float32)

    def _shares(self, counts: np.ndarray) -> torch.Tensor:
        shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
        return torch.as_tensor(shares, dtype=torch.float32, device=self._device)
