from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import heschl
import heschl_analyses
from heschl.data import fetch
from heschl.errors import HeschlWarning
from heschl.fingerprints import file_sha256
from heschl_analyses.probe_tasks import TASKS
from heschl_benchmarks.brain.natural_sounds import natural_sounds
from heschl_benchmarks.brain.simulated_voxels import STAGE_OF_REGION
from heschl_benchmarks.brain.staged_network import staged_network
from tests.support import plain_ridge
from tests.support.model_files import STAGED, write
from tests.support.synthetic import Loudness, loudness_entry, noises


@pytest.mark.parametrize("metric", ["cka", "rv2"])
def test_similarity_is_the_metric_on_each_pair_of_layers(cli, metric):
    command = ["analyse", "similarity", write("net.py", STAGED), "mel", "-b", "simulated-voxels"]
    records = cli(*command, "--metric", metric, "--json").records
    sounds = heschl.load_benchmark("simulated-voxels").stimuli()
    layers, mel = heschl.activations("net.py", sounds), heschl.activations("mel", sounds)["mel"]
    expected = {name: heschl.load_metric(metric)(values, mel) for name, values in layers.items()}
    assert {record["layer_a"]: record["value"] for record in records} == pytest.approx(
        expected, abs=1e-5
    )
    assert f"{expected['3']:.3f}" in cli(*command, "--metric", metric).out
    assert {path.suffix for path in Path("figures").iterdir()} == {".png", ".csv", ".txt"}
    assert "fit are: cka, cka-biased" in cli(*command, "--metric", "ridge-r2", status=1).err


def test_regions_find_their_stages_and_are_scored_against_the_permuted_model():
    similarity = heschl_analyses.region_similarity(staged_network(), "simulated-voxels")
    assert similarity.trained.idxmax().to_dict() == STAGE_OF_REGION
    np.testing.assert_allclose(
        similarity.neural_similarity.loc["0"], 0
    )  # that stage has no weights

    benchmark, cka, scores = (
        heschl.load_benchmark("simulated-voxels"),
        heschl.load_metric("cka"),
        [],
    )
    responses = benchmark.responses()
    means = responses.values.reshape(3, 120, -1).mean(axis=0)
    models = [
        heschl.activations(model, benchmark.stimuli())
        for model in (staged_network(), staged_network().permuted(0))
    ]
    for subject in ("s1", "s2", "s3"):
        by_region = [
            means[:, (responses["subject"] == subject) & (responses["region"] == region)]
            for region in STAGE_OF_REGION
        ]
        values = np.array(
            [
                [[cka(x, y / y.std(axis=0)) for y in by_region] for x in model.values()]
                for model in models
            ]
        )
        scores.append((values[0] - values[1]) / values.std())
    np.testing.assert_allclose(similarity.neural_similarity, np.mean(scores, axis=0), atol=1e-4)
    assert similarity.neural_similarity.loc["3", "late"] > 0


def test_regions_from_the_command_line(cli):
    command = ["analyse", "regions", "-b", "simulated-voxels"]
    assert "neural similarity" in cli(*command, write("net.py", STAGED)).out
    finished = cli(*command, "mel", "--json")
    assert "not applicable" in finished.err
    assert [record["region"] for record in finished.records] == list(STAGE_OF_REGION)
    assert (
        "no responses by region" in cli("analyse", "regions", "mel", "-b", "timbre", status=1).err
    )


@pytest.mark.data("digits", "gtzan60", "tess24")
@pytest.mark.parametrize(
    ("name", "sounds", "classes", "folds"),
    [("word", 300, 10, 6), ("speaker", 300, 6, 5), ("genre", 420, 10, 6), ("emotion", 336, 7, 4)],
)
def test_each_task_is_balanced_in_every_fold(name, sounds, classes, folds):
    task = TASKS[name][0]()
    assert len(task.clean) == len(task.noisy(0)) == sounds
    assert (pd.crosstab(task.sources, task.folds) > 0).sum(axis=1).eq(1).all()
    counts = pd.crosstab(task.labels, task.folds)
    assert counts.shape == (classes, folds)
    assert np.unique(counts).size == 1


@pytest.mark.data("digits", "tess24", "natsound165")
@pytest.mark.verify
def test_probes_from_the_command_line(cli):
    probes = ["--probe", "speaker", "--probe", "emotion", "--probe", "cochlear"]
    records = cli("analyse", "probe", "mel", *probes, "--json").records
    values = {(record["probe"], record["measure"]): record["value"] for record in records}
    assert values["speaker", "accuracy"] > max(0.6, values["speaker", "accuracy in noise"])
    assert values["emotion", "accuracy"] > 0.6
    assert values["cochlear", "r2"] > 0.6
    assert all(record["low"] < record["value"] < record["high"] for record in records)
    assert "non-commercial" in cli("analyse", "probe", "mel", "--probe", "emotion").out
    assert "Did you mean word" in cli("analyse", "probe", "mel", "--probe", "words", status=1).err


@pytest.mark.data("natsound165")
@pytest.mark.parametrize(
    ("probe", "source"),
    [
        ("cochlear", "cochleagram"),
        pytest.param("spectrotemporal", "spectemp", marks=pytest.mark.verify),
    ],
)
def test_features_are_predicted_as_voxels_are(probe, source):
    value = heschl_analyses.probe_layers("mel", [probe])["value"].item()
    x, y = (
        heschl.activations(name, natural_sounds().values())[name].values for name in ("mel", source)
    )
    expected = plain_ridge.target_scores([x.astype(float)], y.astype(float)[..., None])
    assert value == pytest.approx(np.median(expected), abs=1e-4)


def test_models_that_are_compared_share_one_deviation():
    models = [staged_network(), staged_network().permuted(5)]
    similarities = heschl_analyses.region_similarities(models, Loudness())
    spread = np.std(
        [
            table
            for similarity in similarities
            for table in (similarity.trained, similarity.permuted)
        ]
    )
    for similarity in similarities:
        np.testing.assert_allclose(
            similarity.neural_similarity, (similarity.trained - similarity.permuted) / spread
        )


def test_two_checkpoints_of_one_file_are_compared_on_chosen_layers(cli, install):
    install(heschl_benchmarks=[loudness_entry()])
    source = """
        def load(start: int):
            return heschl.FunctionModel(lambda x: {"a": x[:, start:][:, :4], "b": x[:, :4]}, 16_000)
        """
    command = ["analyse", "similarity", write("net.py", source), "-b", "loudness", "--json"]
    (record,) = cli(*command, "--arg", "start=0", "--arg", "start=2", "--layers", "a").records
    waves = np.stack([sound.wave(16_000) for sound in noises(24)])
    expected = heschl.load_metric("cka")(waves[:, :4], waves[:, 2:6])
    assert record["value"] == pytest.approx(expected, abs=1e-5)
    assert "twice" in cli(*command, "--arg", "start=0", status=1).err


@pytest.mark.data("digits", "tess24")
def test_a_model_is_not_probed_on_its_training_sounds():
    heard = [*fetch("digits").values()]
    card = {"training_audio": [file_sha256(path) for path in heard]}
    model = heschl.FunctionModel(lambda waves: np.abs(waves[:, 900:904]), 8_000, card=card)
    with pytest.raises(heschl.NotApplicableError, match="probes: word, speaker"):
        heschl_analyses.probe_layers(model, ["word", "speaker"])
    with pytest.warns(HeschlWarning, match="left out"):
        numbers = heschl_analyses.probe_layers(model, ["word", "emotion"])
    assert set(numbers["probe"]) == {"emotion"}
