"""Selection among stored results."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heschl.comparison import require_comparable
from heschl.errors import HeschlError
from heschl.result import Result
from heschl.selection.effects import Standing, select, select_families


@dataclass(frozen=True)
class Selection:
    """The standings of models, and of their families if every model states one of several."""

    models: list[Standing]
    families: list[Standing]
    subjects: int


def has_evidence(result: Result) -> bool:
    """Whether a result gives a log evidence for each subject."""
    return result.metric_card.log_evidence and bool(result.evaluation.subjects)


def select_results(results: Sequence[Result]) -> Selection:
    """Results of different data are refused, and so are those with no score."""
    require_comparable(results)
    if lacking := [result.model for result in results if not has_evidence(result)]:
        raise HeschlError(f"{', '.join(lacking)} has no log evidence by subject, so leave it out.")
    subjects = list(results[0].evaluation.subjects)
    table = np.array(
        [
            [at.value if (at := own.evaluation.subjects[name]) else np.nan for own in results]
            for name in subjects
        ]
    )
    names, family_of = (
        [at.model for at in results],
        {at.model: at.model_card.family for at in results},
    )
    has_families = all(family_of.values()) and len(set(family_of.values())) > 1
    families = select_families(table, names, family_of) if has_families else []
    return Selection(select(table, names), families, len(subjects))
