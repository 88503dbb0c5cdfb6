"""The adapter that lets any similarity metric score layers against responses."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from heschl import EncodingMetric, Estimate, Evaluation, HeschlError, SimilarityMetric, progress
from heschl.contracts import Resamples, Split, one_for_each_audio
from heschl_metrics.grouping import Grouping, Members, Summary, evaluation_of
from heschl_metrics.inputs.aligned import Aligned
from heschl_metrics.inputs.arrays import standardised

FEWEST_TARGETS = 3
_NOTE = "The score is over all targets at once, z-scored, and is uncorrected for noise."


class AtBestLayer(EncodingMetric):
    """Chooses the layer on each split's training sounds, and scores it on its test sounds.

    The score is the median over splits. Its standard error comes from random halves.
    """

    def __init__(self, metric: SimilarityMetric) -> None:
        self._metric = metric
        self.device = metric.device

    def __call__(
        self,
        layers: Mapping[str, xr.DataArray],
        responses: xr.DataArray,
        splits: Sequence[Split],
        resamples: Resamples | None = None,
    ) -> Evaluation:
        responses, splits, resamples = one_for_each_audio(responses, splits, resamples)
        data, grouping = Aligned(layers, responses), Grouping(responses)
        if not data.is_complete:
            raise HeschlError("A similarity metric needs responses with no gaps, and no NaN.")
        if data.categories is not None:
            raise HeschlError(
                "A similarity metric can't remove category means: the error in each mean would "
                "make even unrelated arrays alike. Use ridge-r2 or bayes-factor."
            )
        groups = _large_enough(grouping.groups)
        subjects = _large_enough(grouping.subjects)
        y = standardised(data.means(self.device)).numpy(force=True)
        sets = [grouping.everything, *groups.values(), *subjects.values()]
        features = [data.features(name) for name in data.layer_names]

        def tables(design: Sequence[Split], target_sets: Sequence[Members]) -> NDArray[np.float64]:
            """`(split, train or test, set of targets, layer)`."""
            sides = (data.rows(ids) for split in design for ids in (split.train, split.test))
            found = [
                similarity_table(
                    self._metric,
                    (y[np.ix_(rows, members)] for members in target_sets),
                    (x[rows] for x in features),
                )
                for rows in sides
                if target_sets
            ]
            return np.reshape(found, (len(design), 2, len(target_sets), len(features)))

        designs = [splits, *(half.splits for half in (resamples.halves if resamples else ()))]
        values = np.array(
            [tables(design, sets) for design in progress.track(designs, "Comparing layers")]
        )
        left_out = [
            tables(splits, grouping.without_each_subject(members) if resamples else [])
            for members in sets
        ]
        choice, tested = values[:, :, 0].argmax(axis=-1, keepdims=True), values[:, :, 1]

        def summarise(layer: int | None) -> Summary:
            whole, *parts = (
                Estimate.of(own[0], own[1:], without_each_subject=_scores(rests, layer))
                for own, rests in zip(_scores(values, layer).T, left_out, strict=True)
            )
            return Summary(
                whole,
                dict(zip(groups, parts, strict=False)),
                dict(zip(subjects, parts[len(groups) :], strict=True)),
            )

        names = ["all targets", *groups, *(f"subject {name}" for name in subjects)]
        detail = xr.Dataset(
            {
                "similarity": (("targets", "layer", "split"), tested[0].transpose(1, 2, 0)),
                "chosen_layer": (("targets", "split"), choice[0, :, :, 0].T),
            },
            coords={"targets": names, "layer": data.layer_names, "split": np.arange(len(splits))},
        )
        return evaluation_of(
            summarise(None),
            {name: summarise(layer) for layer, name in enumerate(data.layer_names)},
            notes=(_NOTE,),
            detail=detail,
        )


def _scores(tables: NDArray[np.float64], layer: int | None) -> NDArray[np.float64]:
    """The median over splits, at this layer or else at the best in training."""
    train, test = np.moveaxis(tables, -3, 0)
    chosen = train.argmax(axis=-1) if layer is None else np.full(train.shape[:-1], layer)
    return np.asarray(np.median(np.take_along_axis(test, chosen[..., None], -1)[..., 0], axis=-2))


def similarity_table(
    metric: SimilarityMetric, rows: Iterable[NDArray[Any]], columns: Iterable[NDArray[Any]]
) -> NDArray[np.float64]:
    """`metric(column, row)` for every pair, doing each array's own work once."""
    across = [metric.represent(values) for values in columns]
    table = np.array(
        [[metric.compare(x, y) for x in across] for y in map(metric.represent, rows)], float
    )
    if not np.isfinite(table).all():
        raise HeschlError(
            f"The metric {type(metric).__name__} gave NaN or infinity. It must give a number for "
            "any two arrays: 0 if one is constant."
        )
    return table


def _large_enough(sets: Mapping[str, NDArray[np.intp]]) -> dict[str, NDArray[np.intp]]:
    return {name: members for name, members in sets.items() if len(members) >= FEWEST_TARGETS}
