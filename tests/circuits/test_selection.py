from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import heschl
from heschl.stats.comparison import compare_pairs
from heschl.stats.significance import grade_of
from heschl_benchmarks.circuits.kumar import GENERATORS, PUBLISHED, SimulatedKumar
from heschl_metrics.evidence.kumar import kumar_rule
from tests.support import model_files

KUMAR = [f"kumar2007-{number}" for number in range(1, 17)]


@given(st.integers(1, 300), st.integers(2, 6), st.floats(0, 30), st.integers(0, 99))
def test_exceedance_is_what_sampling_gives(subjects, models, spread, seed):
    rng = np.random.default_rng(seed)
    table = rng.normal(0, spread, (subjects, models)) - 1e4 * rng.random((subjects, 1))
    standings = heschl.select(table, list("abcdef"[:models]))
    winners = rng.dirichlet([standing.alpha for standing in standings], 40_000).argmax(axis=1)
    sampled = np.bincount(winners, minlength=models) / len(winners)
    np.testing.assert_allclose([standing.exceedance for standing in standings], sampled, atol=0.012)
    assert sum(standing.protected_exceedance for standing in standings) == pytest.approx(1)


def test_a_family_gains_nothing_by_its_size():
    family_of = {"a": "large", "b": "large", "c": "large", "d": "small"}
    standings = heschl.select_families(np.full((5, 4), -100.0), list(family_of), family_of)
    assert [(standing.posterior, standing.exceedance) for standing in standings] == [
        pytest.approx((0.5, 0.5))
    ] * 2


def test_kumars_rule_takes_the_smaller_factor_or_none():
    criteria = pd.DataFrame({"aic": [5, -1, 2], "bic": [3, -4, -2]}, list("abc")).to_xarray()
    rule = kumar_rule(criteria, 0 * criteria)
    assert rule.subjects == {"a": 3, "b": -1, "c": None}
    assert (rule.difference, rule.undecided, rule.grade) == (2, 1, "positive")
    grades = [grade_of(np.log(factor)) for factor in (2.9, 3.1, 21, 151)]
    assert grades == [None, "positive", "strong", "very strong"]


def test_the_group_tests_give_the_papers_figures():
    means = np.transpose(list(PUBLISHED.values()))
    roles = {
        "kind": ["connection", "connection", "modulation"],
        "source": ["HG", "PT", "HG"],
        "target": ["PT", "STS", "PT"],
    }
    detail = xr.Dataset(
        {
            name: (("subject", "parameter"), values)
            for name, values in (("mean", means), ("deviation", 0 * means + 0.1))
        },
        {
            "subject": list("abcdefgh"),
            "parameter": list(PUBLISHED),
            **{role: ("parameter", labels) for role, labels in roles.items()},
        },
    )
    forward, onward, _, percent = heschl.strengths_of(detail)
    assert [forward.mean, onward.mean] == pytest.approx([0.37, 0.48], abs=0.01)
    assert percent.mean == pytest.approx(109.29, abs=0.05)
    assert max(forward.p, onward.p, percent.p) < 0.01
    assert forward.p == pytest.approx(stats.ttest_1samp(means[:, 0], 0).pvalue)
    assert forward.probabilities["g"] == pytest.approx(stats.norm.cdf(0.97))


@pytest.mark.parametrize(
    "text",
    [
        "m1,m2\n-10.5,-12\n-20,-21.25\n",
        "Subject,m1,m2\n1,-10.5,-12\n2,-20,-21.25\n",
        ",m1,m2\n0,-10.5,-12\n1,-20,-21.25\n",
        "\ufeffFree energies;;\n;;\nsubject;m1;m2\ns1;-10,5;-12\n;;\ns2;-20;-21,25\n",
    ],
)
def test_select_reads_tables_as_they_are_saved(cli, text):
    Path("evidence.csv").write_text(text, "utf-8")
    first, second = cli("select", "evidence.csv", "--json").records
    assert (first["model"], first["log_evidence"], second["log_evidence"]) == ("m1", -30.5, -33.25)
    assert first["posterior"] == pytest.approx(1 / (1 + np.exp(-2.75)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-10.5,-12\n-20,-21\n", "header"),
        ("m1,m2\n-10,\n-20,-21\n", "line 2, m2"),
        ("m1,m2\n-10,-inf\n", "line 2, m2"),
        ("subject,m1,m2\na,-1,-2\nTotal,-1,-2\n", "Total"),
        ("subject,m1\na,-1\n", "two models"),
    ],
)
def test_select_names_what_is_wrong(cli, text, message):
    Path("evidence.csv").write_text(text)
    assert message in cli("select", "evidence.csv", status=1).err


def test_bayes_factors_of_sound_models_are_combined_across_subjects(cli):
    model = model_files.write("staged.py", model_files.STAGED)
    command = ("compare", model, "mel", "-b", "simulated-voxels", "--metric", "bayes-factor")
    pair, staged, _ = cli(*command, "--json").records
    assert min(pair["subjects"].values()) > 5
    # All three subjects are sure of it, so its frequency is Beta(4, 1).
    assert staged["exceedance"] == pytest.approx(1 - 0.5**4, abs=1e-3)
    assert "protected exceedance" in cli(*command).out


def recovered(results, family):
    """Which ways of choosing find the circuit, or the family, that made the data."""
    true, selection = results[GENERATORS[family] - 1], heschl.select_results(results)
    rules = [
        pair.kumar
        for pair in compare_pairs([(true, result) for result in results if result is not true])
    ]
    return {
        "family by free energy": max(
            selection.families, key=lambda standing: standing.posterior
        ).model
        == family,
        "circuit by Kumar's rule": all(rule.difference > 0 for rule in rules),
        "circuit by free energy": max(results, key=lambda result: result.score) is true,
        "circuit by exceedance": max(
            selection.models, key=lambda standing: standing.exceedance
        ).model
        == true.model,
    }


@pytest.mark.parametrize(
    ("family", "suffix"),
    [("serial", ""), pytest.param("parallel", "-parallel", marks=pytest.mark.verify)],
)
def test_the_generator_wins_the_simulated_study(cli, family, suffix):
    shown = cli("compare", *KUMAR, "-b", f"kumar2007-simulated{suffix}").out
    assert "simulated data" in shown
    recoveries = recovered(
        [heschl.score(name, f"kumar2007-simulated{suffix}") for name in KUMAR], family
    )
    assert recoveries["family by free energy"]
    assert recoveries["circuit by Kumar's rule"]


@pytest.mark.verify
@pytest.mark.parametrize("family", GENERATORS)
def test_recovery_rates(family):
    wins = Counter()
    for group in range(10):
        study = SimulatedKumar(family, group)
        study.card = heschl.load_benchmark("kumar2007-simulated").card
        wins.update(recovered([heschl.score(name, study) for name in KUMAR], family))
    print(f"\nOf 10 {family} groups: {dict(wins)}")
    assert wins["family by free energy"] == 10
    assert wins["circuit by Kumar's rule"] >= 9
