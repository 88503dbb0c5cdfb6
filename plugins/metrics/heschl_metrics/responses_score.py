"""The whole protocol for responses to a set of sounds, in one call."""

from collections.abc import Mapping

import xarray as xr

from heschl.contracts.metric import EncodingMetric, SimilarityMetric
from heschl.evaluation import Evaluation
from heschl.responses import design_of, with_audio
from heschl_metrics.layer_choice import AtBestLayer


def score_responses(
    metric: EncodingMetric | SimilarityMetric,
    layers: Mapping[str, xr.DataArray],
    responses: xr.DataArray,
) -> Evaluation:
    """Score layers by either kind of metric, on the stimulus set's own splits and resamples."""
    encoding = AtBestLayer(metric) if isinstance(metric, SimilarityMetric) else metric
    for layer in layers.values():
        if "audio" in getattr(layer, "coords", ()):
            audio_of = zip(layer["stimulus_id"].values, layer["audio"].values, strict=True)
            responses = with_audio(responses, dict(audio_of))
            break
    return encoding(layers, responses, *design_of(responses))
