"""The lagged ridge's options, CCnorm, and the ferret's neurons."""

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st

import heschl
from heschl_metrics.ridge.ccnorm import CcNorm
from heschl_metrics.ridge.lagged import LaggedRidge
from tests.support.synthetic import five_folds, timed, timed_trials

data = pytest.mark.data("ferret-ns1")


def lagged(layer, trials, **options):
    metric = LaggedRidge(ccnorm=True, **options)
    metric.device = torch.device("cpu")
    return metric({"layer": timed(layer)}, timed_trials(trials), five_folds(20))


@given(st.integers(2, 6), st.integers(0, 99))
def test_ccnorm_is_schoppes_formula_on_the_resampled_sounds(count, seed):
    rng = np.random.default_rng(seed)
    rate = rng.normal(size=(6, 1, 30))
    trials, predicted = rate + rng.normal(size=(count, 6, 1, 30)), rate + rng.random((6, 1, 30))
    drawn = rng.integers(6, size=6)
    measure = CcNorm(trials.swapaxes(2, 3))
    found = measure(torch.tensor(predicted).mT, np.bincount(drawn, minlength=6)[None])
    flat, prediction = trials[:, drawn].reshape(count, -1), predicted[drawn].ravel()
    mean = flat.mean(axis=0)
    power = (count * mean.var() - flat.var(axis=1).mean()) / (count - 1)
    expected = np.cov(prediction, mean, ddof=0)[0, 1] / np.sqrt(prediction.var() * power)
    assert found.item() == pytest.approx(expected)


def test_the_true_rate_scores_one_through_any_noise_and_only_within_the_lags():
    rng = np.random.default_rng(0)
    layer = rng.normal(size=(20, 3, 200))
    drive = np.pad(layer[:, :1], ((0, 0), (0, 0), (4, 0)))[..., :200]  # 160 ms late
    trials = rng.poisson((2 + np.array([[0.3], [0.7]]) * drive).clip(0), (10, 20, 2, 200))
    assert lagged(layer, trials, longest_lag=0.16).detail["score"].values == pytest.approx(
        1, abs=0.05
    )
    assert abs(lagged(layer, trials, longest_lag=0.12).score.value) < 0.1


def test_bins_and_components_are_options():
    rng = np.random.default_rng(0)
    layer = rng.normal(size=(20, 2, 100)) * [[9], [1]]
    trials = layer[:, 1:] + rng.normal(size=(3, 20, 1, 100))
    coarse = lagged(layer, trials, bin_seconds=0.08, longest_lag=0.1)
    assert coarse.detail["lag"].values == pytest.approx([0, 0.08])
    assert coarse.score.value > 0.95
    assert abs(lagged(layer, trials, components=1).score.value) < 0.1
    with pytest.raises(heschl.HeschlError, match=r"from bins of 0\.04 s"):
        lagged(layer, trials, bin_seconds=0.1)
    with pytest.raises(heschl.NotApplicableError, match="repetitions"):
        lagged(layer, trials[:1])


@data
def test_the_ferrets_neurons_score_nothing_with_the_wrong_sounds():
    benchmark = heschl.load_benchmark("ferret-a1")
    counts, pooling = benchmark.responses(), heschl.Pooling("series", 50)
    assert counts.shape == (20 * 20, 73, 237)
    layers = heschl.activations("mel", benchmark.stimuli(), pooling)
    names = [sound.id for sound in benchmark.stimuli()]
    others = dict(zip(names, np.roll(names, 7), strict=True))
    wrong = [others[name] for name in counts["stimulus_id"].values]
    counts = counts.assign_coords(stimulus_id=("presentation", wrong))
    found = heschl.load_metric("lagged-ccnorm")(
        layers, counts, heschl.contracts.folds_of(counts), heschl.draw_resamples(names)
    )
    assert abs(found.score.value) < 0.05
    assert found.score.ci[0] < 0 < found.score.ci[1]


@data
def test_features_with_time_from_exported_sounds_predict_the_neurons(cli):
    cli("stimuli", "export", "-b", "ferret-a1", "sounds")
    index = pd.read_csv("sounds/stimuli.csv")
    edges = np.round(np.arange(250) * index["rate"][0] / 50).astype(int)
    waves = (soundfile.read(f"sounds/{file}")[0] for file in index["file"])
    level = np.log(np.array([[np.add.reduceat(wave**2, edges)] for wave in waves]) + 1e-6)
    names = index["stimulus_id"].tolist()
    np.savez("a.npz", stimulus_id=names, axes="stimulus unit time", frame_rate=50, level=level)
    assert heschl.score("features:a.npz", "ferret-a1").ci[0] > 0.2
