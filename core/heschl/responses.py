"""Responses as labelled arrays, in Brain-Score's naming."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from heschl.errors import HeschlError
from heschl.sampling import FEWEST_GROUPS, Resamples, Split, draw_resamples, draw_splits

REGION_SEPARATOR = "|"


def label_responses(
    values: ArrayLike,
    stimulus_ids: Sequence[str],
    *,
    targets: Sequence[str] | None = None,
    regions: Sequence[str] | None = None,
    subjects: Sequence[str] | None = None,
    score_over: Literal["groups", "targets"] = "groups",
) -> xr.DataArray:
    """Label `(stimulus, target)` or `(stimulus, target, repetition)` values for a metric.

    Each region is reported as a group. A target in several names them all, joined by `|`; one
    in none has `""`. The score is the mean over the groups, or is taken over all the targets.
    """
    array = np.asarray(values)
    if array.ndim not in (2, 3) or len(array) != len(stimulus_ids):
        raise HeschlError(
            f"Responses to {len(stimulus_ids)} stimuli must have the shape (stimulus, target) or "
            f"(stimulus, target, repetition), not {array.shape}."
        )
    coords: dict[str, Any] = {}
    repetitions = 1
    if array.ndim == 3:
        repetitions = array.shape[2]
        coords["repetition"] = ("presentation", np.repeat(np.arange(repetitions), len(array)))
        array = np.concatenate(np.moveaxis(array, 2, 0))
    coords["stimulus_id"] = ("presentation", np.tile(np.array(stimulus_ids, str), repetitions))
    names = range(array.shape[1]) if targets is None else targets
    for coord, labels in (("neuroid_id", names), ("region", regions), ("subject", subjects)):
        if labels is not None:
            coords[coord] = ("neuroid", np.array(labels, str))
    return xr.DataArray(
        array, dims=("presentation", "neuroid"), coords=coords, attrs={"score_over": score_over}
    )


def average_repetitions(responses: xr.DataArray) -> xr.DataArray:
    """One presentation for each stimulus: the mean of its repetitions."""
    if "repetition" not in responses.coords:
        return responses
    ordered = responses.transpose("presentation", ...)
    _, first, which, times = np.unique_all(ordered["stimulus_id"].values)
    means = np.zeros((len(first), *ordered.shape[1:]), np.promote_types(ordered.dtype, np.float32))
    for row, values in zip(which, ordered.values, strict=True):
        means[row] += values / times[row]
    return ordered.drop_vars("repetition").isel(presentation=first).copy(data=means)


def design_of(responses: xr.DataArray) -> tuple[tuple[Split, ...], Resamples | None]:
    """The splits and resamples. Stimuli that share a `stimulus_group` are drawn together."""
    ids, groups = responses["stimulus_id"].values.tolist(), None
    if "stimulus_group" in responses.coords:
        groups = dict(zip(ids, responses["stimulus_group"].values.tolist(), strict=True))
    is_enough = groups is None or len(set(groups.values())) >= FEWEST_GROUPS
    return draw_splits(ids, groups), draw_resamples(ids, groups) if is_enough else None


def responses_to(responses: xr.DataArray, stimulus_ids: Iterable[str]) -> xr.DataArray:
    """Only the presentations of these stimuli."""
    return responses.isel(presentation=responses["stimulus_id"].isin(list(stimulus_ids)).values)
