"""The circuits, which are compared on each benchmark and stand outside the ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

from heschl import Result, select_results
from heschl.io import natural_order
from heschl.stats import Selection
from heschl_leaderboard.board.rows import Entry, as_shown, by_default_metric, of_kind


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
    """One for each benchmark; those on measured data first."""
    found: dict[str, Contest] = {}
    circuits = {entry.label: entry for entry in of_kind(as_shown(entries), "generative")}
    for label in sorted(natural_order(circuits), key=lambda name: circuits[name].origin == "local"):
        for result in filter(by_default_metric, circuits[label].results):
            contest = found.setdefault(result.benchmark, Contest([], []))
            own = contest.failed if result.score is None else contest.scored
            own.append(result.model_copy(update={"model": label}))
    return sorted(
        found.values(),
        key=lambda contest: (contest.example.benchmark_card.realism, contest.example.benchmark),
    )
