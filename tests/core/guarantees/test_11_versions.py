"""Results of different benchmark versions are never ranked together."""

import pytest

import heschl
from heschl.stats.comparison import compare_results
from heschl_leaderboard.ranking import rank
from tests.support.synthetic import Loudness


@pytest.mark.parametrize("together", [rank, compare_results])
def test_versions_and_metrics_are_kept_apart(together):
    old = heschl.score("mel", Loudness(ranked=True))
    new = heschl.score("cochleagram", Loudness(ranked=True, version=2))
    with pytest.raises(heschl.HeschlError, match=r"version 1.*version 2"):
        together([old, new])
    with pytest.raises(heschl.HeschlError, match="by cka"):
        together([old, heschl.score("cochleagram", Loudness(ranked=True), "cka")])
    assert set(heschl.results()["version"]) == {1, 2}
