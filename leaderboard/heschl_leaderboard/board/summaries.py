"""The brain, behaviour and overall scores, formed replicate by replicate."""

from collections.abc import Mapping
from dataclasses import dataclass

from heschl.evaluation import Estimate


@dataclass(frozen=True)
class Summary:
    """A weighted mean of benchmarks."""

    description: str
    weights: Mapping[str, float]

    def of(self, scores: Mapping[str, Estimate | None]) -> Estimate | None:
        """The mean, or None if a part is missing. Errors that the parts share stay shared."""
        parts = [score for name in self.weights if (score := scores.get(name))]
        if len(parts) < len(self.weights):
            return None
        return Estimate.weighted_sum(parts, list(self.weights.values()))


_BRAIN = {"nh2015-components": 1 / 2, "nh2022-electrodes": 1 / 4, "nh2022-components": 1 / 4}
_BEHAVIOUR = {"genre-confusion": 1 / 2, "timbre": 1 / 2}

SUMMARIES = {
    "brain": Summary(
        "The mean of fMRI and ECoG, where ECoG is the mean of its two benchmarks.", _BRAIN
    ),
    "behaviour": Summary(
        "The mean of genre confusions and timbre. These data are thin, so most models tie.",
        _BEHAVIOUR,
    ),
    "overall": Summary(
        "The mean of the brain and behaviour scores.",
        {name: weight / 2 for name, weight in (_BRAIN | _BEHAVIOUR).items()},
    ),
}
