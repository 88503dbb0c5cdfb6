"""What a model adds to a baseline, as a benchmark of its own."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from heschl.audio.sounds import Sound
from heschl.contracts.benchmark import Benchmark, Context
from heschl.contracts.evaluation import Evaluation
from heschl.contracts.model import MEAN
from heschl.errors import HeschlError, NotApplicableError
from heschl.fingerprints.digests import digest
from heschl.scoring.candidate import Candidate
from heschl.scoring.context import RunContext
from heschl.scoring.identity import is_trained_on
from heschl.scoring.run import score_by_name

CATEGORY = "category"
"""The baseline that is the sounds' own labels."""


class Beyond(Benchmark):
    """Its name and its data's fingerprint hold the baseline's, so no other result is mixed with it.

    Args:
        benchmark: The benchmark.
        baseline: The model to go beyond, or None for the sounds' categories.
    """

    def __init__(self, benchmark: Benchmark, baseline: Candidate | None) -> None:
        if baseline and baseline.entry.card.kind != "sound":
            raise HeschlError(f"{baseline.name} is a circuit. A baseline is a model of sound.")
        self._benchmark, self._baseline = benchmark, baseline
        card, self.reference = benchmark.card, benchmark.reference
        freshness = baseline and baseline.freshness  # loads a user's model, which may name itself
        self.given = baseline.reference if baseline else CATEGORY
        name = baseline.name if baseline else CATEGORY
        update = {
            "name": f"{card.name} beyond {name}"[:120],
            "description": f"Variance in {card.name} that a model explains and {name} does not.",
            "ranked": False,
            "summary": "",
            "ceiling": None,
            "also_by_default": False,
        }
        self.card = card.model_copy(update=update)
        if entry := benchmark.entry:  # whose options are part of a result's freshness
            self.entry = replace(
                entry, companions=(), options={**entry.options, "given": freshness}
            )

    def stimuli(self) -> Sequence[Sound]:
        return self._benchmark.stimuli()

    def audio_checksums(self) -> set[str]:
        return self._benchmark.audio_checksums()

    def fingerprint(self) -> str | None:
        return self._fingerprint

    def evaluate(self, model: Any, metric: Any, context: Context) -> Evaluation:
        baseline = self._baseline
        if baseline is None:
            return self._benchmark.evaluate_beyond(metric, context, None)
        if is_trained_on(baseline, self._benchmark):
            raise NotApplicableError(f"the baseline {baseline.name} was trained on these sounds")
        own = RunContext(baseline, partial(score_by_name, baseline))
        found = self._benchmark.evaluate_beyond(metric, context, own)
        return found.adding(*(f"Of the baseline: {note}" for note in (*baseline.notes, *own.notes)))

    @cached_property
    def _fingerprint(self) -> str | None:
        own, baseline = self._benchmark.fingerprint(), self._baseline
        if baseline and baseline.needs_witnesses:
            baseline.confirm(self.stimuli(), MEAN)
        return own and digest(
            own, baseline.fingerprint if baseline else self._benchmark.categories()
        )
