import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

import heschl
from heschl.audio import low_pass
from heschl.fingerprints.digests import file_sha256
from heschl_analyses.training import loop, measures, trainer
from heschl_analyses.training.corpus import Corpus
from heschl_analyses.training.jobs import freeze_schedule, planned_jobs
from heschl_analyses.training.recipe import built_in_recipes, load_request
from heschl_models.networks import checkpoints
from heschl_models.networks.building import build_network
from heschl_models.networks.family import CHOICES, draw_near
from tests.support.server import HESCHL

M5 = 'network = "m5"\nepochs = 12\nbatch = 8\nlearning_rate = 0.01\noptions.width = 0.06\n'
TASK = '[tasks.{}]\nsounds = "tones"\nseconds = {}\nfolds = 3\n'
NOISE = 'noise = [{ sounds = "tones", snr = 10, kind = "babble" }]\nmixtures = 2\n'
PITCHES = {"low": 300, "middle": 1200, "high": 3000}


@pytest.fixture(autouse=True)
def tones():
    rng = np.random.default_rng(0)
    for label, hertz in PITCHES.items():
        Path("tones", label).mkdir(parents=True)
        for number in range(12):
            phase = 2 * np.pi * hertz * rng.uniform(0.9, 1.1) * np.arange(2400) / 16_000
            wave = 0.2 * np.sin(phase) + rng.normal(0, 0.02, 2400)
            soundfile.write(f"tones/{label}/{number}.wav", wave, 16_000)


def recipe(text):
    Path("recipe.toml").write_text(text)
    return "recipe.toml"


def weights(path):
    return checkpoints.read_checkpoint(Path(path)).network.state_dict()


def same(a, b):
    return all(torch.equal(a[name], b[name]) for name in a)


def test_a_checkpoint_learns_is_a_model_and_knows_what_it_heard(cli):
    (record,) = cli(
        "train", recipe(M5 + "keep_every = 6\n" + TASK.format("pitch", 0.15)), "--json"
    ).records
    assert record["accuracy"]["pitch"] > 0.9
    card = heschl.load_model(record["checkpoint"]).card
    assert len(card.training_audio) == 24
    assert set(card.training_audio) < set(map(file_sha256, Path("tones").rglob("*.wav")))
    assert (card.name, card.recipe) == ("recipe/trained", "heschl train recipe.toml --only trained")
    rows = cli(
        "analyse", "checkpoints", "runs/recipe/trained", "-b", "simulated-voxels", "--json"
    ).records
    assert [row["model"] for row in rows] == ["recipe/trained@epoch06", "recipe/trained@epoch12"]
    assert rows[1]["value"] == pytest.approx(
        heschl.score(record["checkpoint"], "simulated-voxels").score
    )
    assert "peak, Hz" in cli("analyse", "filters", record["checkpoint"]).out

    before = weights(record["checkpoint"])
    assert "other settings" in cli("train", "recipe.toml", "--seed", 1, status=1).err
    assert same(before, weights(record["checkpoint"]))


KILLED_WHILE_TRAINING = """
import os, signal
from heschl.cli.main import main
from heschl_models.networks import checkpoints

def save_and_die(path, header, *rest, save=checkpoints.save_checkpoint):
    save(path, header, *rest)
    if len(header.history) == 3:
        os.kill(os.getpid(), signal.SIGKILL)

checkpoints.save_checkpoint = save_and_die
main()
"""


@pytest.mark.verify
def test_a_killed_run_resumes_to_the_same_weights():
    text = recipe(M5.replace("12", "30") + TASK.format("pitch", 0.15) + NOISE)
    words = ["train", text, "--only", "trained", "--out"]
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_TRAINING, *words, "broken"])
    assert killed.returncode == -signal.SIGKILL
    assert Path("broken/unfinished/trained.safetensors").exists()
    assert not Path("broken/trained.safetensors").exists()
    for folder in ("broken", "whole"):
        subprocess.run([*HESCHL, *words, folder], check=True)
    assert same(weights("broken/trained.safetensors"), weights("whole/trained.safetensors"))


KELL = 'network = "kell2018"\nepochs = 2\nbatch = 8\noptions.width = 0.02\n'


def test_resuming_within_an_epoch_repeats_the_dropout_too(cli, monkeypatch):
    text = recipe(KELL + TASK.format("word", 2) + TASK.format("genre", 2))
    cli("train", text, "--only", "trained", "--out", "whole")
    save = checkpoints.save_checkpoint

    def save_and_stop(path, header, *rest):
        save(path, header, *rest)
        if header.step == 4:
            raise heschl.HeschlError("stopped")

    with monkeypatch.context() as patch:
        patch.setattr(loop, "_SECONDS_BETWEEN_SAVES", 0)
        patch.setattr(trainer, "save_checkpoint", save_and_stop)
        cli("train", text, "--out", "broken", status=1)
    cli("train", text, "--only", "trained", "--out", "broken")
    assert same(weights("broken/trained.safetensors"), weights("whole/trained.safetensors"))
    whole, broken = (
        checkpoints.read_checkpoint_header(Path(folder, "trained.safetensors"))
        for folder in ("whole", "broken")
    )
    assert whole.history == broken.history


def test_branch_points_and_a_search_are_drawn(cli):
    experiments = "branches = [0, 6]\nsearch = { draws = [2, 1], epochs = 1 }\n"
    records = cli(
        "train",
        recipe(KELL + experiments + TASK.format("word", 2) + TASK.format("genre", 2)),
        "--json",
    ).records
    assert [record["run"] for record in records] == [
        "branch0",
        "branch6",
        "search1",
        "search2",
        "search3",
    ]
    numbers = pd.read_csv("runs/recipe/figures/branch-points.csv").set_index(["task", "branch"])
    assert numbers.loc[("word", 6), "value"] == pytest.approx(
        records[1]["accuracy"]["word"], abs=1e-5
    )
    assert pd.read_csv("runs/recipe/figures/search.csv")["architecture"].nunique() == 3


def test_frozen_layers_do_not_move(cli):
    head = 'network = "thompson2019"\nepochs = 2\nbatch = 8\noptions.width = 0.01\n'
    transfer = 'transfer = { depths = 3, pairs = [["a", "b"]] }\n'
    cli("train", recipe(head + transfer + TASK.format("a", 0.15) + TASK.format("b", 0.1)))

    def kept(run, source):
        ours, theirs = (weights(f"runs/recipe/{name}.safetensors") for name in (run, source))
        return [
            layer
            for layer in range(12)
            if torch.equal(*(weights[f"weighted.{layer}.weight"] for weights in (ours, theirs)))
        ]

    assert kept("a-to-b-3-frozen", "a") == kept("b-to-b-3-frozen", "b") == [0, 1, 2]
    assert kept("a-to-b-3-fine-tuned", "a") == []
    assert kept("a-to-b-freeze-trained", "a") == [0]
    random = weights("runs/recipe/random-to-b-3.safetensors")
    assert [bool(random[f"weighted.{layer}.bias"].any()) for layer in (2, 11)] == [False, True]
    table = pd.read_csv("runs/recipe/figures/rv2.csv")
    assert {*table["a"], *table["b"]} == {"a", "b", "a-to-b-freeze-trained", "untrained"}


def test_freeze_training_follows_the_thesis():
    frozen = [epoch.frozen for epoch in freeze_schedule(100, 12)]
    assert frozen == [1] * 5 + [2] * 5 + [count for count in range(3, 12) for _ in range(10)]
    assert [freeze_schedule(4, 12)[end].frozen for end in (0, -1)] == [1, 11]


def test_a_network_that_heard_only_lows_cannot_tell_the_highs_apart(cli):
    cli("train", recipe(M5 + "regimens.test_cut_offs = [500, 4000]\n" + TASK.format("pitch", 0.15)))
    tested = (
        pd.read_csv("runs/recipe/figures/cut-offs.csv")
        .fillna(0)
        .set_index(["regimen", "cut_off"])["value"]
    )
    assert tested["only-full", 0] > 0.9
    assert tested["only-full", 500] < 0.8
    assert len(pd.read_csv("runs/recipe/figures/filters.csv")) == 4 * 8
    jobs = planned_jobs(load_request("recipe.toml").recipe, 5)
    assert [epoch.cut_off for epoch in jobs[0].epochs] == [500] * 6 + [None] * 6


@given(st.floats(100, 3000), st.integers(500, 3000))
def test_the_low_pass_removes_what_is_above_and_keeps_what_is_below(cut_off, samples):
    wave = np.random.default_rng(samples).normal(size=samples)
    before, after = np.fft.rfft(wave), np.fft.rfft(low_pass(wave, 8000, cut_off))
    above = np.arange(len(before)) * 8000 / samples > cut_off + 1e-6
    assert np.abs(after[above]).max() < 1e-3
    np.testing.assert_allclose(after[~above][:-1], before[~above][:-1], atol=1e-3)


def test_filter_spectra_and_unit_correlations_find_planted_filters():
    network = build_network("m5", {"classes": {"pitch": 3}, "width": 2 / 128}, 0)
    time = torch.arange(244) / 24_414
    network.first_filters()[:] = torch.hann_window(244) * torch.cos(
        2 * torch.pi * torch.tensor([[300], [3000]]) * time
    )
    spectra = measures.filter_spectra(network)
    assert spectra.idxmax(axis=1).tolist() == pytest.approx([300.17, 3001.72], abs=0.01)
    assert (spectra.columns[-1], spectra.sum(axis=1).tolist()) == (
        pytest.approx(6003.44, abs=0.01),
        pytest.approx([1, 1]),
    )
    request = load_request(recipe(M5 + TASK.format("pitch", 0.15)))
    low, high = measures.unit_correlations(
        network, Corpus(request.recipe, request.data), "pitch", 1, 500
    )["conv1"]
    assert (low > 0.99, high < 0.2) == (True, True)


def test_the_bootstrap_finds_where_sharing_starts_to_cost():
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(20), 50)
    correct = {
        branch: rng.random(1000) < accuracy for branch, accuracy in enumerate([0.8, 0.8, 0.81, 0.6])
    }
    numbers = measures.branch_bootstrap(correct, labels)
    assert measures.latest_harmless_branch(numbers) == 2
    assert numbers["high"][0] - numbers["low"][0] > 2 * 1.96 * np.sqrt(0.16 / 1000)


def test_later_draws_lie_near_the_best():
    rng, best = np.random.default_rng(0), [dict.fromkeys(CHOICES, 0)] * 4
    assert np.mean([draw_near([], rng)["kernel0"] for _ in range(200)]) == pytest.approx(
        2.5, abs=0.4
    )
    assert np.mean([draw_near(best, rng)["kernel0"] for _ in range(200)]) < 1


def test_held_out_files_are_not_even_noise_in_training():
    request = load_request(recipe(M5 + TASK.format("pitch", 0.15) + NOISE))
    corpus = Corpus(request.recipe, request.data)
    held_out = {file_sha256(clip.path) for clip in corpus.clips["pitch"] if clip.fold == 1}
    assert len(held_out) == 12
    assert not held_out & corpus.training_audio(["pitch"], 1)


def test_noise_that_is_all_held_out_is_refused(cli):
    task = M5 + TASK.format("pitch", 0.15)
    corpus = Corpus(load_request(recipe(task)).recipe, Path.cwd())
    Path("noise").mkdir()
    shutil.copy(corpus.clips["pitch"][corpus.rows("pitch", 1, held_out=True)[0]].path, "noise")
    leaking = recipe(task + 'noise = [{ sounds = "noise", snr = 10 }]')
    assert "training would hear its test sounds" in cli("train", leaking, status=1).err


@pytest.mark.data("natsound165")
def test_the_brain_benchmarks_sounds_are_refused_even_as_noise(cli):
    noise = 'noise = { sounds = "data:natsound165", snr = 0 }'
    assert (
        "165 sounds" in cli("train", recipe(M5 + TASK.format("pitch", 0.15) + noise), status=1).err
    )


@pytest.mark.parametrize("name", built_in_recipes())
def test_the_papers_settings_ask_for_their_data(cli, name):
    assert "--data" in cli("train", name, status=1).err
    assert load_request(name, small=True).recipe.name == f"{name}-small"


def test_a_checkpoint_of_format_1_opens():
    model = heschl.load_model(Path(__file__).parent / "stored" / "format-1.safetensors")
    assert (model.card.name, len(model.card.training_audio)) == ("recipe/trained", 24)
    assert model.extract(np.ones((1, 4000), np.float32))["output"].shape == (1, 3)


def test_someone_elses_safetensors_get_advice(cli):
    save_file({"weight": torch.ones(1)}, "theirs.safetensors")
    assert "--arg checkpoint=" in cli("check", "theirs.safetensors", status=1).err


@pytest.mark.verify
@pytest.mark.data("digits", "gtzan60", "tess24")
@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("kell2018", "branch3"),
        ("thompson2019", "b"),
        ("thompson2019", "a-to-b-freeze-trained"),
        ("vogelsang", "only-full-fold1"),
    ],
)
def test_the_small_settings_beat_chance_clearly(cli, name, run):
    (record,) = cli("train", name, "--small", "--only", run, "--json").records
    assert all(record["accuracy"][task] > 2.5 * chance for task, chance in record["chance"].items())
