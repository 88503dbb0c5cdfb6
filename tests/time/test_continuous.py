"""Continuous fMRI, on simulated runs."""

import tracemalloc
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import compute_regressor

import heschl
from heschl_benchmarks.brain.simulated_voxels import STAGE_OF_REGION
from heschl_benchmarks.studies.fmri.regressors import deaf_directions, regressors
from heschl_benchmarks.studies.fmri.runs import BoldRun
from heschl_benchmarks.studies.fmri.timing import Timing
from heschl_benchmarks.studies.timeline.events import Event
from heschl_benchmarks.studies.timeline.windows import windows_of
from heschl_metrics import FoldedRidge
from tests.support.runs import SECONDS, write_study
from tests.support.synthetic import RATE


@pytest.mark.parametrize("metric", ["cka", "ridge-r2"])
def test_the_layer_behind_each_region_is_found(cli, metric):
    study, labels = write_study()
    (record,) = cli("score", "bands.py", "-b", study, "--metric", metric, "--json").records
    for region, stage in STAGE_OF_REGION.items():
        curve = record["group_layers"][region]
        assert max(curve, key=curve.get) == f"banks.{stage}"
        assert record["groups"][region] == pytest.approx(max(curve.values()))
        assert record["groups"][region] > 0.6
    assert record["ci"][0] < record["score"] < record["ci"][1]
    cli("plot", "bands.py", "-b", study, "--metric", metric)
    if metric == "ridge-r2":
        layer = nibabel.load("figures/runs-ridge-r2-maps-bands-layer.nii.gz").get_fdata()
        np.testing.assert_array_equal(layer, np.array([np.nan, 1, 2, 4])[labels])
    else:
        cells = cli("analyse", "regions", "bands.py", "-b", study, "--json").records
        table = pd.DataFrame(cells).set_index(["layer", "region"])
        assert table.loc[("banks.3", "late"), "trained"] == pytest.approx(record["groups"]["late"])
        spread = table[["trained", "permuted"]].to_numpy().std()
        np.testing.assert_allclose(
            table["neural_similarity"], (table["trained"] - table["permuted"]) / spread
        )


def test_windows_give_nilearns_regressor_and_blocks_lose_six_seconds():
    study = heschl.load_benchmark(write_study(runs=2)[0])
    run = study.data.runs[0]
    steady = heschl.FunctionModel(
        lambda waves: np.ones((len(waves), 1, waves.shape[1] // 160)), RATE
    )

    class Context:
        activations = staticmethod(
            lambda sounds, pooling: heschl.activations(steady, sounds, pooling)
        )

    regressor = regressors(Context, study.data.sounds.windows, run)["output"][:, 0]
    events = np.array([[4, 46, 110, 151], [SECONDS] * 4, [1] * 4])
    expected = compute_regressor(events, "glover", run.times, oversampling=200)[0][:, 0]
    np.testing.assert_allclose(regressor, expected, atol=0.02)
    in_blocks = ((run.times >= 10) & (run.times <= 87)) | ((run.times >= 116) & (run.times <= 192))
    np.testing.assert_array_equal(run.kept, in_blocks)


def test_the_deaf_model_of_a_long_story_spans_nilearns_regressor_in_little_memory():
    story, times = Event(21, 1_800, "story"), np.arange(0.5, 1_900, 2)
    run = BoldRun(None, [story], Timing(times, 1_900, ""), np.ones(len(times), bool), None)
    steady = compute_regressor([[story.onset], [story.seconds], [1]], "glover", times)[0]
    steady = run.cleaned(steady)
    tracemalloc.start()
    directions = deaf_directions(run)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(directions @ (directions.T @ steady), steady, atol=0.01)
    assert peak < 20e6  # all its scans by all its bins would take 68 MB


@pytest.mark.parametrize("seconds", [3, 16, 16.01, 28, 28.5, 40.0, 3600.3])
def test_windows_cover_a_sound_once(seconds):
    windows = list(windows_of("long", seconds, partial(heschl.Sound.from_file, "long.wav")))
    edges = [edge for window in windows for edge in window.used]
    assert (edges[0], edges[-1], edges[1:-1:2]) == (0, seconds, edges[2::2])
    assert all(2 <= window.seconds <= 16 for window in windows)


def test_check_names_each_runs_problems(cli):
    study, _ = write_study(runs=2)
    Path("0_events.tsv").write_text("onset\tstim_file\n4000\t0-0.wav\n4\tlost.wav\n")
    Path("1.tsv").write_text("trans_x\n1\n2\n")
    problems = " ".join(cli("check", study, "--json", status=1).records[0]["problems"])
    assert all(words in problems for words in ("lost.wav", "line 2", "2 rows"))


class Constant(FoldedRidge):
    def score(self, sums):
        return np.full(sums.shape[1:], 0.25)


def test_the_study_calls_the_metric_that_it_is_given(install):
    card = heschl.MetricCard(name="constant", kind="continuous", description="")
    install(heschl_metrics=[heschl.MetricEntry(card, Constant)])
    study, _ = write_study(runs=2)
    assert heschl.score("mel", study, "constant").score == pytest.approx(0.25)
    with pytest.raises(heschl.HeschlError, match="does not fit continuous runs"):
        heschl.score("mel", study, "bayes-factor")
