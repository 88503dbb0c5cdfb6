"""The circuits, which are compared on each benchmark and stand outside the ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

from heschl.ordering import natural_order
from heschl.result import Result
from heschl.selection.of_results import Selection, select_results
from heschl_leaderboard.board.entries import Entry, by_default_metric, edition_of, of_kind


@dataclass(frozen=True)
class Contest:
    """The circuits that were fitted to the same data. Each result bears its entry's label."""

    scored: list[Result]
    failed: list[Result]

    @property
    def example(self) -> Result:
        """Any of the results."""
        return (self.scored or self.failed)[0]

    @property
    def best(self) -> Result:
        """The one with the most evidence."""
        return max(self.scored, key=lambda result: result.score or 0)

    @property
    def selection(self) -> Selection | None:
        """None with fewer than two."""
        return select_results(self.scored) if len(self.scored) > 1 else None


def contests(entries: Sequence[Entry]) -> list[Contest]:
    """One for each benchmark and edition of it; those on measured data first."""
    found: dict[object, Contest] = {}
    circuits = {entry.label: entry for entry in of_kind(entries, "generative")}
    seen = set()
    for label in sorted(natural_order(circuits), key=lambda at: circuits[at].origin == "local"):
        for result in filter(by_default_metric, circuits[label].results):
            data = (result.benchmark, edition_of(result))
            # A published circuit that the user has also fitted would otherwise split its own vote.
            if (data, circuits[label].name, result.model_card) in seen:
                continue
            seen.add((data, circuits[label].name, result.model_card))
            contest = found.setdefault(data, Contest([], []))
            own = contest.failed if result.score is None else contest.scored
            own.append(result.model_copy(update={"model": label}))
    return sorted(
        found.values(), key=lambda at: (at.example.benchmark_card.realism, at.example.benchmark)
    )
