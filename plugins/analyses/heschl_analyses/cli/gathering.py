"""Scoring what `plot` and `report` show."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from heschl.cli import Runs
from heschl.scoring import named_apart
from heschl_analyses.controls import permuted_control
from heschl_analyses.naming import parse_names, renamed

if TYPE_CHECKING:
    from heschl import Benchmark, Result
    from heschl.scoring import Candidate


def gather(
    candidates: Sequence[Candidate],
    benchmarks: Sequence[Benchmark],
    metric: str | None,
    names: Sequence[str] | None,
    *,
    with_controls: bool,
) -> tuple[list[Result], list[Runs]]:
    """The results under the user's names, and any controls that the benchmarks ask for.

    The runs come too, since they know what has failed.
    """
    new_names = parse_names(names or (), [candidate.name for candidate in candidates])
    controlled = [
        benchmark for benchmark in benchmarks if with_controls and benchmark.card.shows_control
    ]
    of_models, results, controls = Runs(candidates, benchmarks, metric), [], {}
    for outcome in of_models:
        results.append(outcome.result)
        if controlled and (control := permuted_control(outcome.candidate)):
            controls[control.name] = control
    named = {candidate.name for candidate in candidates}
    added = [control for control in controls.values() if control.name not in named]
    of_controls = Runs(added, controlled, metric)
    results += [outcome.result for outcome in of_controls]
    return renamed(named_apart(results), new_names) if results else [], [of_models, of_controls]
