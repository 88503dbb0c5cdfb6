"""One cohort's time courses, and the lagged ridge's fits to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from heschl_metrics.grouping import Values
from heschl_metrics.inputs.aligned import Aligned
from heschl_metrics.inputs.cohorts import Cohort, Sides
from heschl_metrics.ridge.ccnorm import CcNorm
from heschl_metrics.ridge.explained_variance import median, weighted_r_over_time
from heschl_metrics.ridge.folded import fit_by_folds, principal_axes
from heschl_metrics.significance import over_splits, p_of_replicates

FOLDS = 4

Components = tuple[torch.Tensor, torch.Tensor]
"""`(sound, time, component)` for a split's training sounds, and for its test sounds."""


@dataclass(frozen=True)
class Design:
    """What all the cohorts share."""

    data: Aligned
    means: NDArray[np.floating]
    """`(sound, time, target)`, with NaN where there is no response."""
    counts: NDArray[np.float64]
    """`(weighting, sound)`."""
    lags: int
    components: int
    ccnorm: bool
    examples: NDArray[np.intp]
    """The sounds whose predictions are kept, from the first split."""
    device: torch.device

    @cached_property
    def removes_one_course(self) -> bool:
        """Whether every moment of every sound loses the same training sounds' mean."""
        return not (self.ccnorm or np.isnan(self.means).any())


@dataclass(frozen=True)
class LaggedFit:
    """One layer on one split. The last axis of each is the target."""

    error: torch.Tensor
    outcome: torch.Tensor
    """r by weighting, from the data themselves on. For CCnorm, the predictions."""
    lag_weight: torch.Tensor
    example: torch.Tensor
    """`(measured or predicted, sound, time)`. It is NaN where the sound was not tested."""

    def or_better(self, other: "LaggedFit") -> "LaggedFit":
        """For each target, the fit with the smaller error in training."""
        keep = self.error <= other.error
        return replace(
            self,
            **{name: own.where(keep, getattr(other, name)) for name, own in vars(self).items()},
        )


class Timecourses:
    """The targets that have the same moments of the same sounds."""

    def __init__(self, design: Design, cohort: Cohort, sides: Sequence[Sides]) -> None:
        self.targets, self.sides = cohort.targets, sides
        self._design, self._known = design, cohort.known
        self._tested = np.concatenate([own.test for own in sides])
        self._y, self._scale, self._origin = as_tensor(
            design.means[..., cohort.targets],
            design.device,
            per_unit=True,
            by_moment=design.removes_one_course,
        )
        self._ccnorm = None
        if design.ccnorm:
            trials = design.data.trials(cohort.targets)[:, self._tested]
            self._ccnorm = CcNorm(trials.swapaxes(2, 3))

    def components(self, x: torch.Tensor, sides: Sides) -> Components:
        """From `(sound, time, unit)` features, whose bins run from the onset."""
        x_train, x_test, _ = self._less_training_mean(x, self._reached(x.shape[1]), sides)
        return self._reduced(x_train, x_test)

    def mixed(self, ours: Components, theirs: Components, share: float) -> Components:
        """Those of two layers side by side, where the first has this share of the variance."""
        sizes = (own[0].norm().clamp_min(1e-30) for own in (ours, theirs))
        a, b = (part**0.5 / size for part, size in zip((share, 1 - share), sizes, strict=True))
        return self._reduced(
            *(torch.cat([a * x, b * y], 2) for x, y in zip(ours, theirs, strict=True))
        )

    def fit(self, components: Components, sides: Sides) -> LaggedFit:
        """Fit on the training sounds, and predict the test sounds."""
        x_train, x_test = components
        y_train, y_test, y_mean = self._less_training_mean(self._y, self._known, sides)
        rows = self._known[sides.train]
        design, y = (_known_rows(values, rows) for values in (self._lagged(x_train), y_train))
        centre = design.mean(dim=0)  # 0, unless the onset is left out or lags reach before it
        fit = fit_by_folds(design.sub_(centre), y, self._folds(sides)[rows.nonzero()[0]])
        is_tested = y.new_tensor(self._known[sides.test, :, None])
        predicted = self._lagged(x_test).sub_(centre) @ fit.weights * is_tested
        weights, flat = fit.weights.unflatten(0, (self._design.lags, -1)), x_train.flatten(0, 1)
        # The deviation of what each lag adds to the prediction.
        covariance = flat.T @ flat / self._reached(x_train.shape[1])[sides.train].sum()
        by_lag = (weights * (covariance @ weights)).sum(dim=1).clamp_min(0).sqrt()
        example = torch.stack([y_test, predicted]).where(is_tested > 0, torch.nan) * self._scale
        if self._design.ccnorm:
            # Joined as they are, the folds' predictions would give noise a negative score. The
            # training mean is low just where the test sounds' is high, and a fold is shrunk least
            # just when its test sounds are those that disagree with the rest.
            size = (design @ fit.weights).std(dim=0)
            outcome = predicted / size.where(size > 0, 1)
            example = example + y_mean * self._scale + self._origin
        else:
            counts = y.new_tensor(self._design.counts[:, sides.test])
            outcome = weighted_r_over_time(predicted, y_test, counts, is_tested.sum(dim=(1, 2)))
        return LaggedFit(fit.error, outcome, by_lag * self._scale, self._shown(example, sides))

    def scores(self, fits: Sequence[LaggedFit]) -> Values:
        """`(weighting, target)`, from a fit for each split."""
        if self._ccnorm is None:
            return median([fit.outcome.clamp_min(0).square() for fit in fits]).numpy(force=True)
        predicted = torch.cat([fit.outcome for fit in fits])
        return self._ccnorm(predicted, self._design.counts[:, self._tested])

    def p_values(self, fits: Sequence[LaggedFit], stretch: float) -> Values:
        """That each target's correlation is no more than 0."""
        groups = self._design.data.groups
        if self._ccnorm:
            return p_of_replicates(self.scores(fits), stretch, len(set(groups[self._tested])))
        each = [
            p_of_replicates(fit.outcome.numpy(force=True), stretch, len(set(groups[own.test])))
            for fit, own in zip(fits, self.sides, strict=True)
        ]
        return over_splits(np.array(each))

    def _reduced(self, x_train: torch.Tensor, x_test: torch.Tensor) -> Components:
        axes = principal_axes(x_train.flatten(0, 1), self._design.components)
        return x_train @ axes, x_test @ axes

    def _reached(self, bins: int) -> NDArray[np.bool_]:
        """`(sound, bin from the onset)`: whether a response is still to come."""
        known = np.pad(self._known, ((0, 0), (bins - self._known.shape[1], 0)))
        return np.logical_or.accumulate(known[:, ::-1], axis=1)[:, ::-1]

    def _less_training_mean(
        self, values: torch.Tensor, known: NDArray[np.bool_], sides: Sides
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """The training and test sounds, with 0 where they are not known; and the mean."""
        train, test = (values[rows] for rows in (sides.train, sides.test))
        masks = [values.new_tensor(known[rows, :, None]) for rows in (sides.train, sides.test)]
        has_gaps = not known.all()
        totals, counts = (train.mul_(masks[0]) if has_gaps else train).sum(0), masks[0].sum(0)
        mean = totals.sum(dim=0) / counts.sum()
        if not self._design.ccnorm:  # a moment that no training sound reaches keeps that mean
            mean = torch.where(counts > 0, totals / counts, mean)
        for own, mask in zip((train, test), masks, strict=True):
            own.sub_(mean)
            if has_gaps:
                own.mul_(mask)
        return train, test, mean

    def _folds(self, sides: Sides) -> NDArray[np.intp]:
        units = np.unique(self._design.data.groups[sides.train], return_inverse=True)[1]
        if not units.any():  # one group is all there is to train on
            units = np.arange(len(units))
        return units % FOLDS

    def _lagged(self, x: torch.Tensor) -> torch.Tensor:
        """`(sound, time, lag x unit)`. Before its onset, every sound is the same."""
        lags, bins = self._design.lags, self._known.shape[1]
        padded = torch.nn.functional.pad(x, (0, 0, lags - 1, 0))
        starts = (x.shape[1] - bins + start for start in reversed(range(lags)))
        return torch.cat([padded[:, start : start + bins] for start in starts], dim=2)

    def _shown(self, tested: torch.Tensor, sides: Sides) -> torch.Tensor:
        examples = self._design.examples
        shown = tested.new_full((2, len(examples), *tested.shape[2:]), torch.nan)
        if not sides.split:
            places, rows = np.nonzero(examples[:, None] == sides.test)
            shown[:, places] = tested[:, rows]
        return shown


def as_tensor(
    values: NDArray[Any], device: torch.device, *, per_unit: bool, by_moment: bool
) -> tuple[torch.Tensor, ...]:
    """`(sound, time, unit)` values, their scale and their origin. They are changed in place.

    What all the sounds share becomes exactly 0, and so does NaN. The origin may differ `by_moment`.
    """
    origin = np.fmax.reduce(values, axis=0 if by_moment else (0, 1))
    np.nan_to_num(np.subtract(values, origin, out=values), copy=False)
    scale = -values.min(axis=(0, 1))
    scale = scale if per_unit else scale.max(keepdims=True)
    values /= np.where(scale > 0, scale, 1)
    return tuple(
        torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(device)
        for array in (values, scale, origin)
    )


def _known_rows(values: torch.Tensor, known: NDArray[np.bool_]) -> torch.Tensor:
    """`(moment, unit)`: the known moments of `(sound, time, unit)`."""
    return values.flatten(0, 1) if known.all() else values[known.nonzero()]
