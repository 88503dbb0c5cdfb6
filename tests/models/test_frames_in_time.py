"""A click must show at the moment when it was played."""

import numpy as np
import pytest
import torch
from torch import nn

import heschl
from tests.support.model_files import write
from tests.support.synthetic import RATE

CLICK_SECONDS = 1.43


def when(model, layer):
    wave = np.zeros(2 * RATE, np.float32)
    wave[round(CLICK_SECONDS * RATE)] = 1
    click = heschl.Sound.from_array(wave, RATE, "click")
    series = heschl.activations(model, click, heschl.Pooling("series", 100))[layer].values[0, 0]
    return (np.flatnonzero(series > 0.99 * series.max()).mean() + 0.5) / 100


def self_padding(**options):
    return heschl.TorchModel(
        nn.Sequential(nn.MaxPool1d(160)),
        RATE,
        [heschl.Layer("0", time_axis=2)],
        preprocess=lambda waves: nn.functional.pad(waves, (0, 30 * RATE - waves.shape[1]))[:, None],
        **options,
    )


def test_a_network_that_pads_itself_must_say_so():
    with pytest.raises(heschl.HeschlError, match="input_seconds"):
        when(self_padding(), "0")
    assert when(self_padding(input_seconds=30), "0") == pytest.approx(CLICK_SECONDS, abs=0.02)


HEAR = """
class Model(nn.Module):
    sample_rate, scene_embedding_size, timestamp_embedding_size = 16_000, 1, 1

def load_model(model_file_path=""):
    return Model()

def get_timestamp_embeddings(audio, model):
    # Each frame ends at its window's end, and is stamped there.
    audio = nn.functional.pad(audio, (0, max(0, 12_800 - audio.shape[1])))
    frames = audio.unfold(1, 12_800, 320)[..., -320:].abs().sum(dim=2, keepdim=True)
    return frames, (790 + 20.0 * torch.arange(frames.shape[1])).expand(len(audio), -1)

def get_scene_embeddings(audio, model):
    return get_timestamp_embeddings(audio, model)[0].mean(dim=1)
"""


def test_a_hear_modules_timestamps_place_its_frames():
    write("late.py", HEAR)
    assert when("hear:late", "timestamp") == pytest.approx(CLICK_SECONDS, abs=0.02)


def test_check_finds_frames_that_come_late(cli):
    source = """
    def features(waves):
        late = np.pad(waves, ((0, 0), (8_000, 0)))[:, : waves.shape[1] // 160 * 160]
        return np.abs(late).reshape(len(waves), 1, -1, 160).max(axis=3)

    def load():
        return heschl.FunctionModel(features, 16_000)
    """
    assert "Out of time" in cli("check", write("m.py", source), status=1).out


def test_a_preprocess_that_is_the_networks_method_follows_it_to_its_device():
    class Network(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain, self.seen = nn.Parameter(torch.ones(1)), []

        def front(self, waves):
            self.seen.append(waves.device.type)
            raise InterruptedError

    network = Network()
    model = heschl.TorchModel(network, RATE, [""], preprocess=network.front)
    model.to(torch.device("meta"))
    with pytest.raises(InterruptedError):
        model.forward(torch.zeros(1, RATE), lambda *_: None)
    assert network.seen == ["meta"]
