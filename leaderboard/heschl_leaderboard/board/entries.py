"""The models on the leaderboard, each with its results."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from heschl.cards import ModelCard
from heschl.result import Result
from heschl.store import file_stem

Origin = Literal["published", "submitted", "local"]


@dataclass(frozen=True)
class Version:
    """One scored upload under a name."""

    attempt: int
    submitted: datetime
    sha256: str
    results: tuple[Result, ...]
    flags: tuple[str, ...]
    """What the test for lookup tables found."""


@dataclass(frozen=True)
class Submitted:
    """Who sent a model, and how often they tried."""

    submitter: str
    attempts: int
    attempts_by_submitter: int
    """Under any name, since a new name would otherwise hide earlier tries."""
    versions: tuple[Version, ...]
    """Oldest first. The last is the one on the board."""


@dataclass(frozen=True)
class Entry:
    """One model. All its results come from one fingerprint."""

    name: str
    origin: Origin
    results: tuple[Result, ...]
    """Oldest first."""
    submitted: Submitted | None = None

    @property
    def card(self) -> ModelCard:
        """The card of its newest result."""
        return self.results[-1].model_card

    @property
    def slug(self) -> str:
        """Its name in files and URLs."""
        prefix = "" if self.origin == "published" else f"{self.origin}."
        return prefix + file_stem(self.name)

    @property
    def label(self) -> str:
        """Its name, where no badge can say that it is local or unverified."""
        marks = ["local"] * (self.origin == "local") + ["unverified"] * (not self.card.verified)
        return f"{self.name} ({', '.join(marks)})" if marks else self.name

    @property
    def flags(self) -> tuple[str, ...]:
        """Reasons to doubt its scores. A model that has any is listed, and not ranked."""
        return self.submitted.versions[-1].flags if self.submitted else ()

    def result(self, benchmark: str) -> Result | None:
        """Its newest result on a benchmark, by that benchmark's own metric."""
        own = (at for at in reversed(self.results) if at.benchmark == benchmark)
        return next(filter(by_default_metric, own), None)


def by_default_metric(result: Result) -> bool:
    """Whether a result is by its benchmark's own metric, as all in the table are."""
    return result.metric == result.benchmark_card.default_metric


def entries_from(results: Iterable[Result], origin: Origin) -> list[Entry]:
    """Gather results, oldest first, by model. Versions that share a name get rows of their own."""
    models: dict[tuple[str, str], dict[object, Result]] = {}
    for result in results:
        own = models.setdefault((result.model, result.provenance.model_fingerprint), {})
        test = (*edition_of(result), result.benchmark, result.metric)
        own.pop(test, None)
        own[test] = result
    uses = Counter(name for name, _ in models)
    return [
        Entry(f"{name} ({fingerprint[:6]})" if uses[name] > 1 else name, origin, (*own.values(),))
        for (name, fingerprint), own in models.items()
    ]


def edition_of(result: Result) -> tuple[int, str | None]:
    """Results of a benchmark stand together only if they share its version and its data."""
    return result.benchmark_card.version, result.provenance.data_fingerprint


def of_kind(entries: Sequence[Entry], kind: str) -> list[Entry]:
    """The models of sound, or the generative ones."""
    return [entry for entry in entries if entry.card.kind == kind]
