"""A cohort's responses, in chunks of targets whose repetitions can be treated alike."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from heschl.compute import float64_device
from heschl.contracts import mean_of_known
from heschl_metrics.inputs.aligned import Aligned
from heschl_metrics.inputs.arrays import to_float64
from heschl_metrics.inputs.cohorts import Cohort
from heschl_metrics.ridge.reliability import dealt_in_two

_CHUNK_ELEMENTS = {"cpu": 2**21, "cuda": 2**24, "mps": 2**22}
_FEWEST_TARGETS_A_CHUNK = 512
_UNEVEN = 0


@dataclass(frozen=True)
class Chunk:
    """Some targets' responses. A stimulus that they lack holds 0, and no split reads it."""

    targets: NDArray[np.intp]
    values: torch.Tensor
    """`(mean and each repetition, stimulus, target)`, in float32."""
    repeated: torch.Tensor | None
    """`(stimulus, target)`: whether there are several trials. None if there always are."""
    repeated_stimuli: NDArray[np.intp]
    """For each target, how many stimuli have several trials."""


def chunks_of(data: Aligned, cohort: Cohort, device: torch.device) -> Iterator[Chunk]:
    """A target with as many trials of every stimulus keeps them. Any other's are dealt into two."""
    fitting = _CHUNK_ELEMENTS[device.type] // (len(cohort.known) * (1 + data.repetitions))
    size = max(_FEWEST_TARGETS_A_CHUNK, fitting)
    kinds = np.full(len(cohort.targets), data.repetitions)
    if not data.is_complete:
        counts = data.trial_counts[np.ix_(cohort.known, cohort.targets)]
        kinds = np.where(np.ptp(counts, axis=0), _UNEVEN, counts[0])
    for kind in np.unique(kinds).tolist():
        alike = cohort.targets[kinds == kind]
        for start in range(0, len(alike), size):
            yield _chunk(data, cohort, alike[start : start + size], kind, device)


def _chunk(
    data: Aligned, cohort: Cohort, targets: NDArray[np.intp], kind: int, device: torch.device
) -> Chunk:
    trials, repeated = data.trials(targets), None
    repeated_stimuli = np.full(len(targets), cohort.known.sum() if kind > 1 else 0)
    if not data.is_complete:
        is_repeated = data.trial_counts[:, targets] > 1
        repeated, repeated_stimuli = torch.tensor(is_repeated, device=device), is_repeated.sum(0)
    if kind == _UNEVEN:
        mean = mean_of_known(trials, axis=0)
        # A lone trial counts in both halves' fits, and in no reliability.
        trials = np.array([mean, *np.where(is_repeated, dealt_in_two(trials), mean)])
    elif not data.is_complete:
        trials = np.take_along_axis(trials, np.isnan(trials).argsort(axis=0, stable=True), 0)[:kind]
    values = to_float64(trials, float64_device(device))
    if kind > 1:
        values = torch.cat([values.mean(dim=0, keepdim=True), values])
    # Ridge ignores a target's offset and scale, so they are removed while still in float64.
    values -= values[:, cohort.known.argmax(), None].clone()
    values = values.sub_(values.nanmean(dim=1, keepdim=True)).nan_to_num_()
    scale = values.abs().amax(dim=(0, 1))
    scaled = values.div_(scale.where(scale > 0, 1)).float().to(device)
    return Chunk(targets, scaled, repeated, repeated_stimuli)
