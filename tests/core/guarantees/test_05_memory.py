"""Memory doesn't grow with sounds x time, and a batch that doesn't fit on the GPU is halved."""

import gc
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from torch import nn

import heschl
from heschl_metrics import score_responses
from heschl_metrics.ridge import explained_variance, trials
from tests.support.model_files import WITNESSES, write
from tests.support.synthetic import RATE, labelled, layers_of, noises

PEAK = """
import resource, sys
from pathlib import Path
from torch import nn
import heschl

network = nn.Sequential(nn.Unflatten(1, (1, -1)), nn.Conv1d(1, 64, 1))
files = sorted(Path().glob("*.wav"))
for some in (files[:12], files[12:]):
    heschl.activations(heschl.TorchModel(network, 16_000, ["1"]), some)
    unit = 1 if sys.platform == "darwin" else 1024
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit)
"""


def test_peak_memory_is_flat_in_the_number_of_sounds():
    for number, sound in enumerate(noises(112, seconds=4)):
        soundfile.write(f"{number}.wav", sound.wave(RATE), RATE)
    done = subprocess.run([sys.executable, "-c", PEAK], capture_output=True, check=True)
    few, many = map(int, done.stdout.split())
    all_frames = 100 * 64 * 4 * RATE * 4  # bytes, had they been kept
    assert many - few < all_frames / 10


def test_a_layers_frames_are_let_go_before_the_pass_ends():
    first_outputs, alive_at_end = [], []
    network = nn.Sequential(nn.Unflatten(1, (1, -1)), *(nn.Conv1d(1, 1, 3) for _ in range(4)))
    network[1].register_forward_hook(lambda *call: first_outputs.append(weakref.ref(call[2])))
    network[4].register_forward_hook(
        lambda *_: alive_at_end.append(first_outputs[-1]() is not None)
    )
    heschl.TorchModel(network, RATE).extract(np.zeros((2, 800), np.float32))
    assert alive_at_end
    assert not any(alive_at_end)


MADE_AT_THE_TOP = """
import gc

network = nn.Sequential(nn.Unflatten(1, (1, -1)), nn.Conv1d(1, 4, 80, 40), nn.ReLU())
network.is_swept = True

def load(checkpoint: str):
    networks = [held for held in gc.get_objects() if type(held) is nn.Sequential]
    with open("networks.log", "a") as log:
        print(sum(hasattr(held, "is_swept") for held in networks), file=log)
    network[1].load_state_dict(torch.load(checkpoint))
    return heschl.TorchModel(network, 16_000, ["2"])
"""


def test_a_sweep_holds_one_network_at_a_time_though_its_file_makes_it_at_the_top(cli):
    for step in range(3):
        torch.save(nn.Conv1d(1, 4, 80).state_dict(), f"step{step}.pt")
    model = write("net.py", MADE_AT_THE_TOP)
    gc.disable()  # so that no search for garbage comes by luck
    try:
        cli("score", model, "--arg", "checkpoint=step*.pt", "-b", "simulated-voxels")
    finally:
        gc.enable()
    assert Path("networks.log").read_text().split() == ["1"] * 3


def test_targets_are_fitted_and_bootstrapped_in_chunks_that_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 30, 5))
    signal = x[0] @ rng.normal(size=(5, 23))
    responses = labelled(signal[..., None] + 0.3 * rng.normal(size=(30, 23, 2)))
    metric = heschl.load_metric("ridge-r2", device="cpu")
    whole = score_responses(metric, layers_of(*x), responses)
    widths, weigh = set(), explained_variance.weighted_r2
    monkeypatch.setattr(trials, "_FEWEST_TARGETS_A_CHUNK", 10)
    monkeypatch.setitem(trials._CHUNK_ELEMENTS, "cpu", 1)
    monkeypatch.setitem(
        explained_variance._BLOCK_ELEMENTS, "cpu", 5 * len(whole.score.replicates) + 5
    )
    monkeypatch.setattr(
        explained_variance,
        "weighted_r2",
        lambda p, *arguments: widths.add(p.shape[1]) or weigh(p, *arguments),
    )
    chunked = score_responses(metric, layers_of(*x), responses)
    assert widths == {5, 3}
    np.testing.assert_allclose(chunked.score.replicates, whole.score.replicates, atol=1e-4)
    np.testing.assert_allclose(chunked.detail["r2"], whole.detail["r2"], atol=1e-4)


class SmallGpu(heschl.Model):
    def __init__(self, fits):
        self.fits, self.tried = fits, []

    def describe(self):
        return heschl.Description(sample_rate=RATE, layers=[{"name": "level", "depth": 0}])

    def extract(self, waves, pooling):
        if waves.shape[1] == 8_000:
            self.tried.append(len(waves))
            if len(waves) > self.fits:
                raise torch.OutOfMemoryError("CUDA out of memory.")
        return {"level": waves.std(axis=1, keepdims=True)}


def test_the_batch_is_halved_until_it_fits():
    model, sounds = SmallGpu(fits=3), noises(16)
    levels = heschl.activations(model, sounds)["level"]
    assert model.tried == [1] * WITNESSES + [12, 6, 3, 3, 3, 3]
    np.testing.assert_allclose(levels[:, 0], [sound.wave(RATE).std() for sound in sounds], 1e-5)


def test_one_sound_that_does_not_fit_gets_a_remedy():
    with pytest.raises(heschl.HeschlError, match=r"sound[01].*--device cpu"):
        heschl.activations(SmallGpu(fits=0), noises(2))
