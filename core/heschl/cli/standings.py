"""Printing a selection among models, and a circuit's strengths."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from heschl.cli import terminal
from heschl.cli.figures import NOT_APPLICABLE, number
from heschl.selection.factors import grade_of

if TYPE_CHECKING:
    from heschl.selection.effects import Standing
    from heschl.selection.strengths import Strength


def show_standings(noun: str, standings: Sequence[Standing], subjects: int) -> None:
    """Random effects are left out for one subject, of whom they say nothing."""
    best = max(standing.log_evidence for standing in standings)
    header = [noun, "log evidence", "log BF to best", "evidence against", "posterior"]
    random = ["frequency", "exceedance", "protected exceedance"] * (subjects > 1)
    rows = [
        (
            at.model,
            number(at.log_evidence),
            number(at.log_evidence - best),
            "" if at.log_evidence == best else grade_of(best - at.log_evidence) or "weak",
            *map(number, (at.posterior, at.frequency, at.exceedance, at.protected_exceedance)),
        )[: len(header + random)]
        for at in standings
    ]
    terminal.show_table(header + random, rows)
    if random:
        terminal.say(
            f"\nThe posterior takes all {subjects} subjects to share one {noun}; the last three "
            "columns do not. The risk that all are equally frequent is "
            f"{standings[0].omnibus_risk:.3f}.",
            "dim",
        )


def show_strengths(model: str, strengths: Sequence[Strength]) -> None:
    """Each subject's value, with the probability that it is above 0; and the group's test."""
    terminal.say(f"\nThe strengths of {model}, with the probability of being above 0", "bold")
    subjects = list(strengths[0].subjects)
    rows = [
        (
            at.parameter,
            *(number(at.mean), NOT_APPLICABLE if at.p is None else f"{at.p:.2g}")
            * (len(subjects) > 1),
            *(
                number(value) + (f" ({at.probabilities[name]:.2f})" if at.probabilities else "")
                for name, value in at.subjects.items()
            ),
        )
        for at in strengths
    ]
    terminal.show_table(
        ["strength", *["mean", "p of t-test"] * (len(subjects) > 1), *subjects], rows
    )
