"""The metric `bayes-factor`: the evidence for a model, averaged over penalties and layers."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
import torch
import xarray as xr
from numpy.typing import ArrayLike

from heschl import progress
from heschl.contracts.metric import EncodingMetric
from heschl.evaluation import Evaluation
from heschl.responses import one_for_each_audio
from heschl.sampling import Resamples, Split
from heschl_metrics.aligned import Aligned
from heschl_metrics.arrays import standardised
from heschl_metrics.evidence import log_bayes_factor, log_evidence_by_penalty, log_mean_exp
from heschl_metrics.grouping import Grouping, Summary, evaluation_of
from heschl_metrics.spectrum import Features

HALVES_STRETCH = 2
"""A log Bayes factor grows with the number of sounds, so that of a half varies half as much."""

_TARGETS_A_CHUNK = 4_096
_NOTE = "Scores are log Bayes factors against the mean alone, averaged over targets, not summed."


class BayesFactor(EncodingMetric):
    """It uses all the sounds at once, so it has no use for splits.

    On plain arrays, `metric(x, y)` gives the mean over the targets of their log Bayes factors.
    """

    @overload
    def __call__(
        self,
        layers: Mapping[str, xr.DataArray],
        responses: xr.DataArray,
        splits: Sequence[Split],
        resamples: Resamples | None,
    ) -> Evaluation: ...

    @overload
    def __call__(self, layers: ArrayLike, responses: ArrayLike) -> float: ...

    def __call__(
        self,
        layers: Any,
        responses: Any,
        splits: Sequence[Split] = (),
        resamples: Resamples | None = None,
    ) -> Evaluation | float:
        if not isinstance(layers, Mapping):
            return float(log_bayes_factor(layers, responses, device=str(self.device)).mean())
        responses, _, resamples = one_for_each_audio(responses, splits, resamples)
        data, grouping = Aligned(layers, responses), Grouping(responses)
        halves = resamples.halves if resamples else ()
        subsets = [data.rows(data.stimulus_ids), *(data.rows(at.stimulus_ids) for at in halves)]

        def summarise(values: torch.Tensor) -> Summary:
            return grouping.summarise(grouping.mean, values.numpy(force=True), HALVES_STRETCH)

        forced, whole = {}, []
        total = torch.tensor(-np.inf, dtype=torch.float64)
        for name in progress.track(data.layer_names, "Weighing layers"):
            evidence = self._layer_evidence(data, name, subsets)
            forced[name] = summarise(evidence).brief()
            whole.append(evidence[0].clone())
            total = torch.logaddexp(total, evidence)
        averaged = total - np.log(len(whole))
        detail = xr.Dataset(
            {
                "log_bf": (("target", "layer"), torch.stack(whole, dim=1).numpy()),
                "score": ("target", averaged[0].numpy()),
            },
            coords={"layer": data.layer_names, **data.target_coords()},
        )
        return evaluation_of(summarise(averaged), forced, notes=(_NOTE,), detail=detail)

    def _layer_evidence(self, data: Aligned, name: str, subsets: list[np.ndarray]) -> torch.Tensor:
        """`(subset of the sounds, target)`, on the CPU."""
        features = Features(data.features(name), self.device, data.categories)
        spectra = [features.spectrum(rows, rows[:0]) for rows in subsets]
        evidence = torch.empty(len(subsets), data.targets, dtype=torch.float64)
        for start in range(0, data.targets, _TARGETS_A_CHUNK):
            chunk = slice(start, start + _TARGETS_A_CHUNK)
            y = standardised(data.responses(self.device, chunk).mean(dim=0))
            for subset, (rows, spectrum) in enumerate(zip(subsets, spectra, strict=True)):
                evidence[subset, chunk] = log_mean_exp(log_evidence_by_penalty(spectrum, y[rows]))
        return evidence
