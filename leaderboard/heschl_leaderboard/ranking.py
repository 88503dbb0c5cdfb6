"""Ranks as ranges, so that ties show as ties."""

from collections.abc import Sequence
from dataclasses import dataclass

from heschl.comparison import compare_pairs, require_comparable
from heschl.errors import HeschlError
from heschl.result import Result


@dataclass(frozen=True)
class Rank:
    """The best and worst place that a model could hold, given the noise."""

    result: Result
    best: int
    worst: int


def rank(results: Sequence[Result]) -> list[Rank]:
    """Rank results of one benchmark, highest score first. Those with no score are left out.

    A rank runs from 1 + the number of models that are significantly better to the number that are
    not significantly worse, with Holm's correction over that model's comparisons.
    """
    require_comparable(results)
    if results and not results[0].benchmark_card.ranked:
        raise HeschlError(f"{results[0].benchmark_card.title} is not a ranked benchmark.")
    scored = [result for result in results if result.score is not None]
    ranks = []
    for at, result in enumerate(scored):
        others = [*scored[:at], *scored[at + 1 :]]
        verdicts = [pair.verdict for pair in compare_pairs([(result, other) for other in others])]
        ranks.append(
            Rank(result, 1 + verdicts.count("worse"), len(scored) - verdicts.count("better"))
        )
    return sorted(ranks, key=lambda rank: -(rank.result.score or 0))
