"""The whole protocol for responses to a set of sounds, in one call."""

from collections.abc import Mapping

import xarray as xr

from heschl import EncodingMetric, Evaluation, SimilarityMetric
from heschl.contracts import design_of, with_audio
from heschl_metrics.similarity.layer_choice import AtBestLayer


def score_responses(
    metric: EncodingMetric | SimilarityMetric,
    layers: Mapping[str, xr.DataArray],
    responses: xr.DataArray,
) -> Evaluation:
    """Score layers by either kind of metric, on the stimulus set's own splits and resamples.

    Args:
        metric: An encoding or similarity metric.
        layers: What `context.activations` gave.
        responses: What `label_responses` gave.

    Returns:
        The findings.
    """
    encoding = AtBestLayer(metric) if isinstance(metric, SimilarityMetric) else metric
    for layer in layers.values():
        if "audio" in getattr(layer, "coords", ()):
            audio_of = zip(layer["stimulus_id"].values, layer["audio"].values, strict=True)
            responses = with_audio(responses, dict(audio_of))
            break
    return encoding(layers, responses, *design_of(responses))
