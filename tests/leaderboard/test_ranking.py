import numpy as np
import pytest

import heschl
from heschl_leaderboard.ranking import rank
from tests.support.synthetic import Loudness


def test_ranks_are_ranges_that_show_ties():
    template, rng = heschl.score("mel", Loudness(ranked=True)), np.random.default_rng(0)
    results = [
        template.model_copy(
            update={
                "model": name,
                "evaluation": heschl.Evaluation(
                    score=score and heschl.Estimate.of(score, rng.normal(0, 0.01, 500))
                ),
            }
        )
        for name, score in {"c": 0.5, "a": 0.9, "none": None, "b": 0.51, "d": 0.1}.items()
    ]
    found = [(at.result.model, at.best, at.worst) for at in rank(results)]
    assert found == [("a", 1, 1), ("b", 2, 3), ("c", 2, 3), ("d", 4, 4)]


def test_simulated_data_are_never_ranked():
    with pytest.raises(heschl.HeschlError, match=r"simulated data\) is not a ranked"):
        rank([heschl.score("mel", Loudness(realism="simulated"))])
