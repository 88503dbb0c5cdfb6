"""The contracts that the built-in plugins don't exercise."""

from dataclasses import replace

import numpy as np
import pydantic
import pytest
from scipy import stats

import heschl
from tests.support.synthetic import RATE, Loudness, loudness_entry, noises

RECORDING = heschl.Recording(
    signal=np.array([[1.0], [2.1], [2.9]]),
    channels=("region",),
    sample_seconds=1,
    delays=np.zeros(1),
    inputs=np.array([[1.0], [2], [3]]),
    input_names=("sound",),
    step_seconds=1,
    confounds=np.empty((3, 0)),
)


class Gain(heschl.GenerativeModel):
    def priors(self):
        return heschl.Priors(("gain",), np.zeros(1), np.ones(1))

    def predict(self, parameters, recording):
        return parameters[:, :, None] * recording.inputs


class LinearEvidence(heschl.EvidenceMetric):
    def __call__(self, model, recording):
        design = model.predict(np.ones((1, 1)), recording)[0]
        covariance = model.priors().variance * design @ design.T + np.eye(len(design))
        evidence = stats.multivariate_normal(cov=covariance).logpdf(recording.signal[:, 0])
        return heschl.Fit(evidence, np.zeros(1), np.ones((1, 1)), design, True, recording.signal)


class Circuit(heschl.Benchmark):
    def evaluate(self, model, metric, context):
        return heschl.Evaluation(score=metric(model, RECORDING).log_evidence)


def test_a_generative_model_goes_through_the_same_scorer(install):
    card = heschl.BenchmarkCard(
        name="circuit", description="", model_kind="generative", default_metric="linear"
    )
    metric = heschl.MetricCard(name="linear", description="", kind="evidence")
    install(
        heschl_benchmarks=[heschl.BenchmarkEntry(card, Circuit)],
        heschl_metrics=[heschl.MetricEntry(metric, LinearEvidence)],
    )
    assert heschl.score(Gain(), "circuit").score == LinearEvidence()(Gain(), RECORDING).log_evidence
    with pytest.raises(heschl.HeschlError, match="scores generative models"):
        heschl.score("mel", "circuit")
    with pytest.raises(heschl.HeschlError, match="scores sound models"):
        heschl.score(Gain(), Loudness())


class Forms:
    @heschl.hookimpl
    def heschl_resolve_model(self, reference, resolve):
        if reference.startswith("alias:"):
            return replace(resolve(reference[6:]), card=heschl.ModelCard(name=reference))
        return None

    @heschl.hookimpl
    def heschl_resolve_benchmark(self, reference):
        return loudness_entry() if reference.endswith(".study") else None


def test_a_plugin_adds_forms_of_model_and_benchmark(install):
    install(plugin=Forms())
    result = heschl.score("alias:mel", "my.study")
    assert (result.model, result.benchmark) == ("alias:mel", "loudness")


def test_a_model_that_breaks_its_description_is_caught():
    class Forgetful(heschl.Model):
        def describe(self):
            return heschl.Description(sample_rate=RATE, layers=[{"name": "a", "depth": 0}])

        def extract(self, waves, pooling):
            return {"a": waves[:1, :3]}

    with pytest.raises(heschl.HeschlError, match=r"For \d+ sounds, layer 'a'.*\(1, 3\)"):
        heschl.activations(Forgetful(), noises(8))


@pytest.mark.parametrize(
    "card", [{"ranked": True, "realism": "simulated"}, {"name": "two\nlines"}, {"rankd": 1}]
)
def test_cards_are_validated_when_declared(card):
    with pytest.raises(pydantic.ValidationError):
        Loudness(**card)
