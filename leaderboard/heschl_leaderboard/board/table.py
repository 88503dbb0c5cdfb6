"""The table: a row for each model of sound, and a column for each score."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from heschl import registry
from heschl.cards import BenchmarkCard
from heschl.errors import HeschlError, did_you_mean
from heschl.evaluation import Estimate
from heschl.result import Result
from heschl.significance import rank_ranges
from heschl_benchmarks.natural_sounds import CATEGORY_ONLY
from heschl_leaderboard.board.entries import Entry, by_default_metric, edition_of, of_kind
from heschl_leaderboard.board.summaries import SUMMARIES, Summary

DEFAULT_COLUMN = "brain"


@dataclass(frozen=True)
class Cell:
    """One model's score in one column, or why it has none."""

    score: Estimate | None
    missing: str = ""
    rank: tuple[int, int] | None = None


@dataclass(frozen=True)
class Column:
    """A benchmark or a summary of several, with a cell for each model by its slug."""

    key: str
    title: str
    description: str
    cells: Mapping[str, Cell]
    category_only: Estimate | None
    card: BenchmarkCard | None = None
    """None for a summary."""

    @property
    def ranked(self) -> bool:
        """Whether its cells have ranks."""
        return self.card is None or self.card.ranked

    @property
    def ceiling(self) -> float | None:
        """The best score that the noise allows, if that is known."""
        return self.card.ceiling if self.card else None

    @property
    def realism(self) -> str:
        """Whether its data are measured, stand-in or simulated."""
        return self.card.realism if self.card else "measured"


class Table:
    """Only results of one version of a benchmark, on the same data, ever share a column."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = of_kind(entries, "sound")
        benchmarks = {at.benchmark: self._benchmark_column(at) for at in self._examples()}
        summaries = [self._summary_column(*named, benchmarks) for named in SUMMARIES.items()]
        self.columns = {column.key: column for column in (*summaries, *benchmarks.values())}
        self.benchmarks = benchmarks

    def column(self, key: str) -> Column:
        """The column that a user names."""
        if key not in self.columns:
            raise HeschlError(
                f"There is no column {key!r}.{did_you_mean(key, self.columns)} "
                f"The columns are: {', '.join(self.columns)}."
            )
        return self.columns[key]

    def ordered(self, column: Column) -> list[Entry]:
        """Highest score first; then the flagged models; then those with no score.

        Equal places go by the brain score, as they do when a browser sorts the page.
        """

        def place(entry: Entry, by: Column) -> tuple[bool, bool, float]:
            score = by.cells[entry.slug].score
            return score is None, bool(entry.flags), -score.value if score else 0

        brain = self.columns[DEFAULT_COLUMN]
        return sorted(self.entries, key=lambda entry: (place(entry, column), place(entry, brain)))

    def _examples(self) -> Iterator[Result]:
        """For each benchmark, a result of the edition to show: the latest, official if any is."""
        found: dict[str, list[tuple[bool, Result]]] = {
            name: [] for name in registry.installed().benchmarks.names()
        }
        for entry in self.entries:
            for result in filter(by_default_metric, entry.results):
                found.setdefault(result.benchmark, []).append((entry.origin != "local", result))
        examples = [
            max(own, key=lambda at: (at[0], at[1].benchmark_card.version, at[1].provenance.created))
            for own in found.values()
            if own
        ]
        yield from sorted((at for _, at in examples), key=lambda at: not at.benchmark_card.ranked)

    def _benchmark_column(self, example: Result) -> Column:
        card = example.benchmark_card
        cells = {entry.slug: _cell(entry, example) for entry in self.entries}
        if card.ranked:
            cells = self._with_ranks(cells, example.metric_card.log_evidence)
        key = f"benchmark:{card.name}" if card.name in SUMMARIES else card.name
        references = (
            result.evaluation.extras.get(CATEGORY_ONLY)
            for entry in self.entries
            if (result := _matching(entry, example))
        )
        reference = next(filter(None, references), None)
        return Column(key, card.title, card.description, cells, reference, card)

    def _summary_column(self, key: str, summary: Summary, parts: Mapping[str, Column]) -> Column:
        used = {name: parts[name] for name in summary.weights if name in parts}
        cells = {}
        for entry in self.entries:
            scores = {name: column.cells[entry.slug].score for name, column in used.items()}
            lacking = ", ".join(name for name in summary.weights if not scores.get(name))
            cells[entry.slug] = Cell(summary.of(scores), lacking and f"needs {lacking}")
        reference = summary.of({name: column.category_only for name, column in used.items()})
        return Column(key, key, summary.description, self._with_ranks(cells), reference)

    def _with_ranks(self, cells: dict[str, Cell], log_evidence: bool = False) -> dict[str, Cell]:
        scores = {
            entry.slug: score
            for entry in self.entries
            if (score := cells[entry.slug].score) and not entry.flags
        }
        ranges = rank_ranges(list(scores.values()), log_evidence=log_evidence)
        ranks = dict(zip(scores, ranges, strict=True))
        return {slug: replace(cell, rank=ranks.get(slug)) for slug, cell in cells.items()}


def _matching(entry: Entry, example: Result) -> Result | None:
    wanted = (example.benchmark, example.metric, edition_of(example))
    return next(
        (at for at in entry.results if (at.benchmark, at.metric, edition_of(at)) == wanted), None
    )


def _cell(entry: Entry, example: Result) -> Cell:
    if result := _matching(entry, example):
        found = result.evaluation
        return Cell(found.score, "" if found.score else f"not applicable: {found.reason}")
    if entry.result(example.benchmark):
        return Cell(None, "scored on another version of this benchmark, or on other data")
    return Cell(None, "not run")
