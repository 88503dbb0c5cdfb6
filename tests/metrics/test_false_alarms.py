"""How often two equally good models are called different."""

import numpy as np
import pytest

import heschl
from heschl.comparison import SIGNIFICANCE, evidence_grade, p_value
from heschl_metrics import score_responses
from tests.support.synthetic import labelled, layers_of


def differences(metric, trials, handicap=1):
    """Each model is its own noisy view of the same six sources, which six targets follow."""
    measure = heschl.load_metric(metric)
    for trial in range(trials):
        rng = np.random.default_rng(trial)
        sources = rng.normal(size=(165, 6))
        responses = labelled(sources + 0.5 * rng.normal(size=sources.shape), regions=list("abcdef"))
        # Not `@`, whose threads would then spin against torch's.
        signal = np.einsum("ns,su->nu", sources, rng.normal(size=(6, 768)))
        views = (signal + 16 * noise * rng.normal(size=(165, 768)) for noise in (1, handicap))
        a, b = (score_responses(measure, layers_of(view), responses).score for view in views)
        yield a.minus(b)


def called_different(metric, difference):
    if metric == "bayes-factor":
        return evidence_grade(difference) is not None
    return p_value(difference) < SIGNIFICANCE


@pytest.mark.parametrize("metric", ["ridge-r2", "bayes-factor"])
@pytest.mark.parametrize("trials", [200, pytest.param(500, marks=pytest.mark.verify)])
def test_equal_models_are_called_different_at_most_a_tenth_of_the_time(metric, trials):
    found = list(differences(metric, trials))
    rate = np.mean([called_different(metric, at) for at in found])
    print(f"{metric}: {rate:.1%} of {trials} pairs")
    assert rate <= 0.1
    if metric == "ridge-r2":  # and it is the stretch of 1.25 that keeps it so
        assert np.mean([abs(at.value) > 1.96 * at.standard_error / 1.25 for at in found]) > 0.1


@pytest.mark.parametrize("metric", ["ridge-r2", "bayes-factor"])
def test_a_better_model_is_found(metric):
    found = [at.value > 0 and called_different(metric, at) for at in differences(metric, 10, 1.6)]
    assert sum(found) >= 8
