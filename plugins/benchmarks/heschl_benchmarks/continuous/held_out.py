"""Scoring one subject's runs, each by layers that were chosen on other runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from heschl.contracts.metric import SimilarityMetric
from heschl.devices import full_precision
from heschl_metrics.explained_variance import weighted_r2
from heschl_metrics.folded_ridge import fit_by_folds, principal_axes
from heschl_metrics.grouping import Members
from heschl_metrics.layer_choice import similarity_table

Scans = NDArray[np.float32]
"""`(scan, column)` of one run, cleaned."""

_MOST_FOLDS = 5
_MOST_COMPONENTS = 1_000


@dataclass(frozen=True)
class RunScores:
    """Each run's scores, as if it were new."""

    forced: NDArray[np.floating]
    """`(run, region, layer)`."""
    chosen: NDArray[np.floating]
    """`(run, region)`."""
    voxels: Mapping[str, tuple[tuple[str, ...], NDArray[Any]]]
    """From ridge: variables for the result's detail."""


def by_similarity(
    metric: SimilarityMetric,
    layers: Sequence[Sequence[Scans]],
    bold: Sequence[Scans],
    regions: Sequence[Members],
) -> RunScores:
    """`layers` is by run, then layer. A region takes the layer that is best in the other runs."""
    table = np.array(
        [
            similarity_table(metric, [y[:, at] for at in regions], x)
            for x, y in zip(layers, bold, strict=True)
        ]
    )
    choice = (table.sum(axis=0) - table).argmax(axis=2, keepdims=True)
    return RunScores(table, np.take_along_axis(table, choice, axis=2)[..., 0], {})


def by_ridge(
    device: torch.device,
    layers: Sequence[Sequence[Scans]],
    bold: Sequence[Scans],
    regions: Sequence[Members],
) -> RunScores:
    """A voxel takes the layer and penalty with the least error on whole training runs left out."""
    folds = np.arange(len(bold)) % _MOST_FOLDS
    r2, error = np.empty((2, len(bold), bold[0].shape[1], len(layers[0])), np.float32)
    y = [torch.from_numpy(own).to(device) for own in bold]
    with full_precision(device):
        for layer in range(len(layers[0])):
            scale = max(np.abs(own[layer]).max() for own in layers) or 1
            x = [torch.from_numpy(own[layer] / scale).to(device) for own in layers]
            for fold in np.unique(folds):
                train = np.flatnonzero(folds != fold)
                inner = np.repeat(folds[train], [len(y[run]) for run in train])
                if len(train) == 1:  # its halves must do
                    inner = 2 * np.arange(len(inner)) // len(inner)
                x_train = torch.cat([x[run] for run in train])
                axes = principal_axes(x_train, _MOST_COMPONENTS)
                fit = fit_by_folds(x_train @ axes, torch.cat([y[run] for run in train]), inner)
                for run in np.flatnonzero(folds == fold):
                    evenly = y[run].new_full((1, len(y[run])), 1 / len(y[run]))
                    found = weighted_r2(x[run] @ axes @ fit.weights, y[run], evenly)[0]
                    r2[run, :, layer], error[run, :, layer] = found.cpu(), fit.error.cpu()
    choice = error.argmin(axis=2, keepdims=True)
    chosen = np.take_along_axis(r2, choice, axis=2)[..., 0]
    forced, best = (
        np.stack([np.median(at[:, own], axis=1) for own in regions], axis=1) for at in (r2, chosen)
    )
    voxels = {
        "score": (("target",), chosen.mean(axis=0)),
        "layer_index": (("target",), error.mean(axis=0).argmin(axis=1)),
    }
    return RunScores(forced, best, voxels)
