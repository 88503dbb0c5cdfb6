"""What the scorer lends a benchmark."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from heschl.contracts.benchmark import Context
from heschl.contracts.model import MEAN, Pooling
from heschl.contracts.result import Dependency, Result
from heschl.scoring.candidate import Candidate

if TYPE_CHECKING:
    import xarray as xr

    from heschl.audio.sounds import Sound


class RunContext(Context):
    """A `Context` that remembers what it was asked for.

    Args:
        candidate: The model.
        score: Gives the model's result on a BENCHMARK, by a metric.
    """

    def __init__(self, candidate: Candidate, score: Callable[[str, str | None], Result]) -> None:
        self._candidate, self._score = candidate, score
        self.poolings: dict[Pooling, None] = {}
        self.dependencies: list[Dependency] = []

    def activations(
        self, sounds: Sequence[Sound], pooling: Pooling = MEAN
    ) -> dict[str, xr.DataArray]:
        from heschl.scoring.extraction import extract_sounds

        self.poolings[pooling] = None
        return extract_sounds(self._candidate, sounds, pooling)

    def result(self, benchmark: str, metric: str | None = None) -> Result:
        found = self._score(benchmark, metric)
        self.dependencies.append(
            Dependency(
                benchmark=benchmark, metric=found.metric, key=found.key, findings=found.findings
            )
        )
        return found
