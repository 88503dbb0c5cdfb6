"""Scores every kind of model and every metric on the CPU and on a GPU, and compares and times them.

It downloads nothing: the benchmark is simulated, and the Hugging Face encoders are tiny and random.
"""

import io
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stdout
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch

import heschl
from heschl.audio.export import export_sounds
from heschl.cli.main import main as command_line
from heschl.compute.devices import choose_device
from heschl_analyses.training.recipe import load_request
from heschl_analyses.training.trainer import Trainer
from heschl_metrics import ridge_predict, score_responses
from heschl_models.pretrained.unpadded import load_unpadded
from tests.support.synthetic import score_spike_counts, timed
from tests.support.tiny_encoders import FAMILIES, save_tiny_encoder

TOLERANCE = 0.002
_BENCHMARK = "simulated-voxels"
_RECIPE = """
network = "m5"
epochs = 1
optimiser = "sgd"
tasks.parity = { sounds = "sounds", seconds = 1 }
"""
_HEAR = """
import torch

def load_model():
    model = torch.nn.Conv1d(1, 16, 400, 160)
    model.sample_rate = 16_000
    return model

def get_timestamp_embeddings(audio, model):
    return model(audio[:, None]).abs().mT, None

def get_scene_embeddings(audio, model):
    return get_timestamp_embeddings(audio, model)[0].amax(dim=1)
"""


@dataclass(frozen=True)
class Row:
    """The largest difference in any score, group or layer, and the time on each device."""

    model: str
    metric: str
    difference: float
    seconds: tuple[float, float]


def compare_devices(device: str) -> Iterator[Row]:
    """Each device has a home of its own, so that neither sees the other's cache."""
    with tempfile.TemporaryDirectory() as scratch:
        for model, metric, compute in _cases(Path(scratch)):
            runs = []
            for number, on in enumerate(["cpu", device]):
                started = time.perf_counter()
                with mock.patch.dict(os.environ, HESCHL_HOME=f"{scratch}/home{number}"):
                    runs.append((np.array(compute(on), float), time.perf_counter() - started))
            (cpu, cpu_seconds), (gpu, gpu_seconds) = runs
            yield Row(model, metric, float(np.abs(cpu - gpu).max()), (cpu_seconds, gpu_seconds))


def _cases(folder: Path) -> Iterator[tuple[str, str, Callable[[str], Any]]]:
    network, hear = str(folder / "network.py"), folder / "tiny_hear.py"
    with redirect_stdout(io.StringIO()):
        command_line(["new", "model", network])
    for family in FAMILIES:
        save_tiny_encoder(family, folder / family)
    hear.write_text(_HEAR)
    names = ["mel", "cochleagram", "spectemp", "spectemp-power", f"permuted:{network}"]
    models = {name: partial(heschl.load_model, name) for name in names}
    models |= {
        f"hf:{family}": partial(heschl.load_model, f"hf:{folder / family}") for family in FAMILIES
    }
    for name in ("kell2018-untrained", "thompson2019-untrained", "m5-untrained"):
        models[name] = partial(heschl.load_model, name, width=0.125)
    models["Whisper, unpadded"] = partial(load_unpadded, str(folder / "Whisper"), None)
    with chdir(folder):
        by_hear = heschl.load_model("hear:tiny_hear")
    models["hear:tiny_hear"] = lambda: by_hear
    for name, load in models.items():
        yield name.replace(f"{folder}/", ""), "ridge-r2", partial(_score, load, _BENCHMARK, None)
    card = heschl.load_benchmark(_BENCHMARK).card
    for metric in (entry.card for entry in heschl.registry.installed().metrics):
        if card.takes(metric):
            yield (
                "network.py",
                metric.name,
                partial(_score, lambda: network, _BENCHMARK, metric.name),
            )
        elif metric.kind == "evidence":
            yield (
                "kumar2007-1",
                metric.name,
                partial(_score, lambda: "kumar2007-1", "kumar2007-simulated", metric.name),
            )
        else:
            yield "random arrays", metric.name, partial(_on_arrays, metric.name)
    yield "83 x 768, 30,000 targets", "ridge_predict", _solve
    yield "M5, one epoch's loss", "train", partial(_train, folder)


def _score(load: Callable[[], Any], benchmark: str, metric: str | None, device: str) -> list[Any]:
    result = heschl.score(load(), benchmark, metric, device=device)
    return [result.score, *result.groups.values(), *result.layers.values()]


def _on_arrays(name: str, device: str) -> list[float]:
    metric, rng = heschl.load_metric(name, device=device), np.random.default_rng(0)
    if metric.card.kind == "similarity":
        return [metric(*rng.random((2, 10, 10)))]
    if metric.card.compares == "spike counts":
        return list(score_spike_counts(metric, rng).detail["score"].values)
    x = rng.normal(size=(40, 300, 50)) / np.arange(1, 301)[:, None]
    y = np.roll(x[:, :5], 2, axis=2) + 0.3 * rng.normal(size=(40, 5, 50))
    return score_responses(metric, {"layer": timed(x)}, timed(y)).detail["score"].values.tolist()


def _solve(device: str) -> list[float]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(165, 768)) / np.arange(1, 769)
    y = x @ rng.normal(size=(768, 30_000)) + rng.normal(size=(165, 30_000))
    return [np.mean((ridge_predict(x[:83], y[:83], x[83:], device=device) - y[83:]) ** 2)]


def _train(folder: Path, device: str) -> list[float]:
    sounds = heschl.load_benchmark(_BENCHMARK).stimuli()
    for label in (0, 1):
        export_sounds(sounds[label::2], folder / "sounds" / str(label))
    (folder / "recipe.toml").write_text(_RECIPE)
    trainer = Trainer(
        load_request(str(folder / "recipe.toml")), Path(tempfile.mkdtemp(dir=folder)), device
    )
    return [trainer.run(trainer.jobs[0]).history[0]["loss"]]


def main(device: str = "cuda") -> None:
    try:
        chosen = choose_device(device)
    except heschl.HeschlError as error:
        sys.exit(f"Nothing was checked. {error}")
    name = torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else device
    print(f"{name}, torch {torch.__version__}, on simulated data")
    print(f"{'model':26}{'metric':22}{'difference':>11}{'CPU, s':>9}{'GPU, s':>9}")
    failed = False
    for row in compare_devices(device):
        agrees = row.difference <= TOLERANCE
        failed |= not agrees
        times = "{:9.2f}{:9.2f}".format(*row.seconds) + ("" if agrees else "  FAILED")
        print(f"{row.model:26}{row.metric:22}{row.difference:11.1e}{times}")
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
