"""A sound's activations don't depend on its batch, the batch size or the order."""

import numpy as np
import pytest
import torch
from torch import nn

import heschl
from heschl.scoring.cache import clear_cache
from tests.support.synthetic import RATE, noises
from tests.support.tiny_encoders import FAMILIES, save_tiny_encoder


def assert_independent(model):
    sounds = [*noises(3, 0.5), *noises(2, 0.3), *noises(1, 0.5, rate=44_100)]
    together = heschl.activations(model, sounds)
    clear_cache()
    for row, sound in reversed(list(enumerate(sounds))):
        for layer, alone in heschl.activations(model, sound).items():
            np.testing.assert_allclose(alone[0], together[layer][row], rtol=1e-3, atol=1e-5)


@pytest.mark.parametrize("name", ["mel", "cochleagram", "spectemp"])
def test_built_in_models(name):
    assert_independent(heschl.load_model(name))


@pytest.mark.parametrize("family", FAMILIES)
def test_hugging_face_models(family):
    save_tiny_encoder(family, "tiny")
    assert_independent(heschl.load_model("hf:tiny"))


@pytest.mark.parametrize(
    "preprocess",
    [
        lambda waves: waves[:, None],
        lambda waves: ((waves - waves.mean()) / waves.std())[:, None],
        lambda waves: (waves / waves.abs().max())[:, None],
        lambda waves: waves.reshape(1, 1, -1),
        lambda waves: waves.squeeze().unsqueeze(1),
        lambda waves: waves[:, None] + torch.randn(len(waves), 1, 1),
    ],
    ids=["plain", "batch deviation", "batch peak", "one sound only", "squeeze", "noise"],
)
def test_users_networks_however_they_treat_a_batch(preprocess):
    network = nn.Sequential(nn.Conv1d(1, 3, 9), nn.BatchNorm1d(3), nn.Dropout(), nn.ReLU())
    assert_independent(heschl.TorchModel(network, RATE, preprocess=preprocess))


def test_nothing_is_padded_to_make_a_batch():
    model = heschl.FunctionModel(lambda waves: np.full((len(waves), 1), waves.shape[1]), RATE)
    (lengths,) = heschl.activations(model, [*noises(2, 0.5), *noises(1, 0.25)]).values()
    assert lengths.values.ravel().tolist() == [8_000, 8_000, 4_000]
