"""Bayes factors between two models, as Kumar et al. (2007) judge them."""

import math
from collections.abc import Mapping

from pydantic import BaseModel

LEAST_BAYES_FACTOR = 3
_GRADES = ((150, "very strong"), (20, "strong"), (LEAST_BAYES_FACTOR, "positive"))


def grade_of(log_bayes_factor: float) -> str | None:
    """The grade of the evidence for a model; None if it is weak, which is below a factor of 3."""
    return next((name for factor, name in _GRADES if log_bayes_factor >= math.log(factor)), None)


class KumarRule(BaseModel):
    """A subject decides only if AIC and BIC favour one model, and then by the smaller factor."""

    subjects: dict[str, float | None]
    """Each one's log Bayes factor, or None if it is undecided."""
    undecided: int
    difference: float
    """The log group Bayes factor, in which the undecided count as a factor of 1."""
    grade: str

    @classmethod
    def of(cls, aic: Mapping[str, float], bic: Mapping[str, float]) -> "KumarRule":
        """From each subject's log Bayes factor by either criterion."""
        subjects = {
            name: min(aic[name], bic[name], key=abs) if aic[name] * bic[name] > 0 else None
            for name in aic
        }
        total = sum(factor or 0 for factor in subjects.values())
        undecided = sum(factor is None for factor in subjects.values())
        grade = grade_of(abs(total)) or "weak"
        return cls(subjects=subjects, undecided=undecided, difference=total, grade=grade)
