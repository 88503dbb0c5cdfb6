"""The table: a row for each model of sound, and a column for each score."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from heschl import BenchmarkCard, Estimate, HeschlError, Result
from heschl.contracts import CATEGORY_ONLY
from heschl.errors import did_you_mean
from heschl.io import natural_order
from heschl.plugins import registry
from heschl.stats import rank_ranges
from heschl_leaderboard.board.rows import Entry, as_shown, by_default_metric, of_kind
from heschl_leaderboard.board.summaries import Summary, summaries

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
    ceiling: float | None = None
    """The best score that the noise allows, if that is known."""
    untrained: tuple[float, float] | None = None
    """The lowest and highest scores of the published untrained networks."""

    @property
    def ranked(self) -> bool:
        """Whether its cells have ranks."""
        return self.card is None or self.card.ranked

    @property
    def realism(self) -> str:
        """Whether its data are measured, stand-in or simulated."""
        return self.card.realism if self.card else "measured"


class Table:
    """Only results of one version of a benchmark, on the same data, ever share a column."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = of_kind(as_shown(entries), "sound")
        self.summaries = summaries()
        self.benchmarks = {
            example.benchmark: self._benchmark_column(example) for example in self._examples()
        }
        means = [self._summary_column(*named, self.benchmarks) for named in self.summaries.items()]
        self.columns = {column.key: column for column in (*means, *self.benchmarks.values())}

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

    def _examples(self) -> list[Result]:
        """For each benchmark, the result whose card describes it: the ranked ones first."""
        results = (result for entry in self.entries for result in entry.results)
        by_use = sorted(
            filter(by_default_metric, results), key=lambda one: one.provenance.last_used
        )
        latest = {result.benchmark: result for result in by_use}
        names = dict.fromkeys([*registry.installed().benchmarks.names(), *natural_order(latest)])
        examples = (latest[name] for name in names if name in latest)
        return sorted(examples, key=lambda example: not example.benchmark_card.ranked)

    def _benchmark_column(self, example: Result) -> Column:
        card, installed = example.benchmark_card, registry.installed().benchmarks
        if card.name in installed and installed[card.name].card.version == card.version:
            card = installed[card.name].card  # a ceiling may have been computed again since
        cells = {entry.slug: _cell(entry, card.name) for entry in self.entries}
        if card.ranked:
            cells = self._with_ranks(cells, example.metric_card.log_evidence)
        key = f"benchmark:{card.name}" if card.name in self.summaries else card.name
        references = (
            result.evaluation.extras.get(CATEGORY_ONLY)
            for entry in self.entries
            if (result := entry.result(card.name))
        )
        reference = next(filter(None, references), None)
        ceiling = example.ceiling if card.ceiling is None else card.ceiling
        return Column(
            key,
            card.title,
            card.description,
            cells,
            reference,
            card,
            ceiling,
            self._untrained(cells),
        )

    def _summary_column(self, key: str, summary: Summary, parts: Mapping[str, Column]) -> Column:
        used = {name: parts[name] for name in summary.weights if name in parts}
        cells = {}
        for entry in self.entries:
            scores = {name: column.cells[entry.slug].score for name, column in used.items()}
            lacking = ", ".join(name for name in summary.weights if not scores.get(name))
            cells[entry.slug] = Cell(summary.of(scores), lacking and f"needs {lacking}")
        reference = summary.of({name: column.category_only for name, column in used.items()})
        return Column(
            key,
            summary.title,
            summary.description,
            self._with_ranks(cells),
            reference,
            untrained=self._untrained(cells),
        )

    def _untrained(self, cells: Mapping[str, Cell]) -> tuple[float, float] | None:
        scores = [
            score.value
            for entry in self.entries
            if entry.origin == "published"
            and entry.card.untrained
            and (score := cells[entry.slug].score)
        ]
        return (min(scores), max(scores)) if scores else None

    def _with_ranks(self, cells: dict[str, Cell], log_evidence: bool = False) -> dict[str, Cell]:
        scores = {
            entry.slug: score
            for entry in self.entries
            if (score := cells[entry.slug].score) and not entry.flags
        }
        ranges = rank_ranges(list(scores.values()), log_evidence=log_evidence)
        ranks = dict(zip(scores, ranges, strict=True))
        return {slug: replace(cell, rank=ranks.get(slug)) for slug, cell in cells.items()}


def _cell(entry: Entry, benchmark: str) -> Cell:
    if result := entry.result(benchmark):
        found = result.evaluation
        return Cell(found.score, "" if found.score else f"not applicable: {found.reason}")
    if any(result.benchmark == benchmark for result in entry.outdated):
        return Cell(None, "scored on another version of this benchmark, or on other data")
    return Cell(None, "not run")
