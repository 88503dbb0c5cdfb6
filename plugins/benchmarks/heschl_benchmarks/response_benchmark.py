"""The protocol that all benchmarks of brain responses share."""

from abc import abstractmethod
from typing import Any

import xarray as xr

from heschl.contracts.benchmark import Benchmark, Context
from heschl.contracts.model import Model
from heschl.evaluation import Evaluation
from heschl.responses import with_audio
from heschl_benchmarks.timecourses import series_of


class ResponseBenchmark(Benchmark):
    """Sounds and the responses to them, scored by any encoding or similarity metric."""

    @abstractmethod
    def responses(self) -> xr.DataArray:
        """`presentation` x `neuroid` [x `time_bin`], in the order of `stimuli`.

        With repetitions, that order comes once for each.
        """

    def controls(self) -> dict[str, xr.DataArray]:
        """Features that owe nothing to the model, whose scores are shown beside its own."""
        return {}

    def neither_speech_nor_music(self) -> list[str]:
        """The ids of such sounds, if the stimuli are labelled."""
        return []

    def evaluate(self, model: Model, metric: Any, context: Context) -> Evaluation:
        from heschl_metrics.responses_score import score_responses

        responses, sounds = self.responses(), self.stimuli()
        responses = with_audio(responses, {sound.id: sound.digest for sound in sounds})
        is_timed = "time_bin" in responses.dims
        layers = series_of(context, sounds) if is_timed else context.activations(sounds)
        evaluation = score_responses(metric, layers, responses)
        controls = {
            name: score_responses(metric, {name: features}, responses).score
            for name, features in self.controls().items()
        }
        return evaluation.adding(extras=controls)
