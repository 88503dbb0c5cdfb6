"""How often two equally good models are called different."""

from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import heschl
from heschl.stats.comparison import evidence_grade
from heschl.stats.significance import SIGNIFICANCE, p_value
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


@pytest.mark.parametrize(
    ("metric", "trials"),
    [
        ("ridge-r2", 200),
        pytest.param("ridge-r2", 500, marks=pytest.mark.verify),
        pytest.param("bayes-factor", 200, marks=pytest.mark.verify),
        pytest.param("bayes-factor", 500, marks=pytest.mark.verify),
    ],
)
def test_equal_models_are_called_different_at_most_a_tenth_of_the_time(metric, trials):
    gaps = list(differences(metric, trials))
    rate = np.mean([called_different(metric, gap) for gap in gaps])
    print(f"{metric}: {rate:.1%} of {trials} pairs")
    assert rate <= 0.1
    if metric == "ridge-r2":  # and it is the stretch of 1.25 that keeps it so
        assert np.mean([abs(gap.value) > 1.96 * gap.standard_error / 1.25 for gap in gaps]) > 0.1


@pytest.mark.parametrize("metric", ["ridge-r2", "bayes-factor"])
def test_a_better_model_is_found(metric):
    wins = [gap.value > 0 and called_different(metric, gap) for gap in differences(metric, 10, 1.6)]
    assert sum(wins) >= 8


def with_repetitions(rng, sounds=40):
    sources = rng.normal(size=(sounds, 4))
    responses = sources.repeat(3, axis=1)[..., None] + rng.normal(size=(sounds, 12, 3))
    return [sources + 0.7 * rng.normal(size=sources.shape) for _ in "ab"], labelled(responses)


def with_subjects_who_differ(rng, subjects, sounds=100):
    """Each subject follows its own mixture of the two models, and neither is the commoner."""
    views = rng.normal(size=(2, sounds, 3))
    shares = rng.uniform(0.1, 0.9, subjects).repeat(6)
    a, b = (np.tile(view, 2 * subjects) for view in views)
    responses = np.sqrt(shares) * a + np.sqrt(1 - shares) * b + 0.5 * rng.normal(size=a.shape)
    owners = np.arange(subjects).repeat(6).astype(str)
    return views, labelled(responses, subjects=owners, score_over="targets")


DESIGNS = {
    "repetitions, 16 sounds": ("ridge-r2", partial(with_repetitions, sounds=16)),
    "repetitions, 40 sounds": ("ridge-r2", with_repetitions),
    "repetitions, 165 sounds": ("ridge-r2", partial(with_repetitions, sounds=165)),
    "3 subjects": ("ridge-r2", partial(with_subjects_who_differ, subjects=3)),
    "8 subjects": ("ridge-r2", partial(with_subjects_who_differ, subjects=8)),
    "4 subjects by bayes-factor": ("bayes-factor", partial(with_subjects_who_differ, subjects=4)),
    "4 subjects by cka": ("cka", partial(with_subjects_who_differ, subjects=4)),
}


@pytest.mark.verify
@pytest.mark.parametrize("design", DESIGNS)
def test_equal_models_are_seldom_called_different_in_a_study(design):
    (metric, draw), called = DESIGNS[design], []
    measure = heschl.load_metric(metric)
    for trial in range(100 if metric == "cka" else 300):
        views, responses = draw(np.random.default_rng(trial))
        with suppress(heschl.NotApplicableError):
            a, b = (score_responses(measure, layers_of(view), responses).score for view in views)
            called.append(called_different(metric, a.minus(b)))
    print(f"{design}: {np.mean(called):.1%} of {len(called)} pairs")
    assert np.mean(called) <= 0.1
