import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import heschl
from heschl_benchmarks.brain import nh2022
from heschl_metrics import score_responses
from heschl_metrics.ridge.folded import fit_by_folds, principal_axes
from heschl_metrics.ridge.spectrum import PENALTIES
from tests.support.synthetic import timed


def scored(layers, responses):
    layers = {f"layer{depth}": timed(values) for depth, values in enumerate(layers)}
    return score_responses(heschl.load_metric("lagged-ridge"), layers, timed(responses)[::-1])


@given(st.integers(2, 40), st.integers(0, 99))
def test_folded_ridge_is_scikit_learns(features, seed):
    rng = np.random.default_rng(seed)
    x, folds = rng.normal(size=(90, features)), np.arange(90) // 30
    y = x[:, :1] + rng.normal(size=(90, 1))
    fit = fit_by_folds(torch.tensor(x).float(), torch.tensor(y).float(), folds)
    ridges = [
        Ridge(penalty * np.square(x).sum() / 89, fit_intercept=False) for penalty in PENALTIES
    ]
    errors = [
        np.square(cross_val_predict(ridge, x, y[:, 0], cv=PredefinedSplit(folds)) - y[:, 0]).sum()
        for ridge in ridges
    ]
    assert fit.error.item() == pytest.approx(min(errors) / np.square(y).sum(), rel=1e-4)
    np.testing.assert_allclose(
        fit.weights[:, 0], ridges[fit.penalty].fit(x, y[:, 0]).coef_, atol=1e-4
    )


def test_faint_directions_keep_their_errors_at_small_penalties():
    rng = np.random.default_rng(0)
    scales = np.geomspace(1e-4, 1, 300)
    x, folds = rng.normal(size=(800, 300)) * scales, np.arange(800) // 200
    y = (x / scales) @ rng.normal(size=(300, 8)) + 5 * rng.normal(size=(800, 8))
    fit = fit_by_folds(torch.tensor(x).float(), torch.tensor(y).float(), folds)
    errors = [
        np.square(
            cross_val_predict(Ridge(alpha, fit_intercept=False), x, y, cv=PredefinedSplit(folds))
            - y
        ).sum(axis=0)
        for alpha in PENALTIES[:4] * np.square(x).sum() / 799
    ]
    assert fit.penalty.max() < 4
    np.testing.assert_allclose(
        fit.error, np.min(errors, axis=0) / np.square(y).sum(axis=0), rtol=1e-4
    )


def test_the_principal_axes_hold_what_the_svds_do():
    x = (
        torch.randn(500, 800, generator=torch.Generator().manual_seed(0))
        / torch.arange(1, 801) ** 0.5
    )
    held = (x @ principal_axes(x, 100)).square().sum()
    assert 0.99 < held / torch.linalg.svdvals(x)[:100].square().sum() <= 1.0001


def test_the_layer_and_lag_behind_each_electrode_are_found():
    rng = np.random.default_rng(0)
    layers, planted = rng.normal(size=(3, 40, 6, 40)), [(0, 0), (2, 3), (1, 10)]
    signals = [
        np.pad(layers[layer].sum(axis=1), ((0, 0), (lag, 0)))[:, :40] for layer, lag in planted
    ]
    found = scored(layers, np.stack(signals, axis=1) + rng.normal(size=(40, 3, 40)))
    assert (found.detail["chosen_layer"].T == [0, 2, 1]).all()
    assert found.detail["lag_weight"].idxmax("lag").values == pytest.approx([0, 0.12, 0.4])
    assert found.detail["score"][0] == pytest.approx(6 / 7, abs=0.03)
    assert found.score.ci[0] < found.score.value < found.score.ci[1]


def test_a_shared_onset_response_earns_nothing():
    rng, onset = np.random.default_rng(0), 20 * np.exp(-np.arange(40) / 5)
    layers = [onset + rng.normal(size=(40, 6, 40)), onset * np.ones((40, 1, 1))]
    found = scored(layers, onset + rng.normal(size=(40, 3, 40)))
    assert found.score.value < 0.005
    assert found.layers["layer1"].value == 0


@pytest.mark.data("natsound165", "nh2022")
def test_the_real_electrodes_score_only_with_the_right_sounds():
    mel = heschl.FunctionModel(lambda waves: heschl.audio.log_mel(waves, 8).numpy(), 16_000)
    result = heschl.score(mel, "nh2022-timecourse")
    responses = nh2022.Timecourse().responses()
    assert responses.shape == (165, 33, 50)
    wrong = np.random.default_rng(0).permutation(responses["stimulus_id"])
    layers = heschl.activations(mel, nh2022.Timecourse().stimuli(), heschl.Pooling("series", 25))
    responses = responses.assign_coords(stimulus_id=("presentation", wrong))
    mismatched = score_responses(heschl.load_metric("lagged-ridge"), layers, responses)
    assert mismatched.score.value < 0.005
    assert result.groups["speech"] > 5 * mismatched.groups["speech"].value


@pytest.mark.verify
@pytest.mark.pretrained("wav2vec2-base")
@pytest.mark.data("natsound165", "nh2022")
def test_wav2vec2_beats_its_control_on_speech():
    (pair,) = heschl.compare(["wav2vec2-base", "permuted:wav2vec2-base"], "nh2022-timecourse")
    assert pair.groups["speech"].ci[0] > 0
