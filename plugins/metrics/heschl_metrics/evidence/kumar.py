"""The rule of Kumar et al. (2007), that AIC and BIC must agree."""

from typing import Any

from heschl.stats import Ruling, grade_of


def kumar_rule(a: Any, b: Any) -> Ruling | None:
    """A subject decides only if AIC and BIC favour one model, and then by the smaller factor."""
    if not all(criterion in detail for detail in (a, b) for criterion in ("aic", "bic")):
        return None
    aic, bic = ((a[name] - b[name]).to_series().to_dict() for name in ("aic", "bic"))
    subjects = {
        name: min(aic[name], bic[name], key=abs) if aic[name] * bic[name] > 0 else None
        for name in aic
    }
    total = sum(factor or 0 for factor in subjects.values())
    undecided = sum(factor is None for factor in subjects.values())
    grade = grade_of(abs(total)) or "weak"
    return Ruling(subjects=subjects, undecided=undecided, difference=total, grade=grade)
