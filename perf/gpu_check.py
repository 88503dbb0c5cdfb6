"""Scores every kind of model and every metric on the CPU and on a GPU, and compares and times them.

It downloads nothing: the benchmark is simulated, and the Hugging Face encoders are tiny and random.
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import heschl
from heschl.cli.main import main as command_line
from heschl.devices import choose_device
from heschl_metrics import ridge_predict
from tests.support.tiny_encoders import FAMILIES, save_tiny_encoder

TOLERANCE = 0.002
_BENCHMARK = "simulated-voxels"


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
        network = f"{scratch}/network.py"
        with redirect_stdout(None):
            command_line(["new", "model", network])
        for family in FAMILIES:
            save_tiny_encoder(family, Path(scratch, family))
        models = ["mel", "cochleagram", "spectemp", "spectemp-power", f"permuted:{network}"]
        models += [f"hf:{scratch}/{family}" for family in FAMILIES]
        card = heschl.load_benchmark(_BENCHMARK).card
        metrics = [
            at.card.name for at in heschl.registry.installed().metrics if card.takes(at.card)
        ]
        pairs = [*((model, "ridge-r2") for model in models), *((network, at) for at in metrics)]
        for model, metric in pairs:
            runs = [
                _score(model, metric, on, f"{scratch}/{at}")
                for at, on in enumerate(["cpu", device])
            ]
            yield _row(model.replace(f"{scratch}/", ""), metric, runs)
    yield _row("83 x 768, 30,000 targets", "ridge_predict", [_solve(on) for on in ("cpu", device)])


def _row(model: str, metric: str, runs: list[tuple[np.ndarray, float]]) -> Row:
    (cpu, cpu_seconds), (gpu, gpu_seconds) = runs
    return Row(model, metric, float(np.abs(cpu - gpu).max()), (cpu_seconds, gpu_seconds))


def _score(model: str, metric: str, device: str, home: str) -> tuple[np.ndarray, float]:
    started = time.perf_counter()
    with mock.patch.dict(os.environ, HESCHL_HOME=home):
        result = heschl.score(model, _BENCHMARK, metric, device=device)
    scores = [result.score, *result.groups.values(), *result.layers.values()]
    return np.array(scores, float), time.perf_counter() - started


def _solve(device: str) -> tuple[np.ndarray, float]:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(165, 768)) / np.arange(1, 769)
    y = x @ rng.normal(size=(768, 30_000)) + rng.normal(size=(165, 30_000))
    started = time.perf_counter()
    predicted = ridge_predict(x[:83], y[:83], x[83:], device=device)
    seconds = time.perf_counter() - started
    return np.array([np.mean((predicted - y[83:]) ** 2)]), seconds


def main(device: str = "cuda") -> None:
    try:
        chosen = choose_device(device)
    except heschl.HeschlError as error:
        sys.exit(f"Nothing was checked. {error}")
    name = torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else device
    print(f"{name}, torch {torch.__version__}, on simulated data")
    print(f"{'model':26}{'metric':15}{'difference':>11}{'CPU, s':>9}{'GPU, s':>9}")
    failed = False
    for row in compare_devices(device):
        agrees = row.difference <= TOLERANCE
        failed |= not agrees
        times = "{:9.2f}{:9.2f}".format(*row.seconds) + ("" if agrees else "  FAILED")
        print(f"{row.model:26}{row.metric:15}{row.difference:11.1e}{times}")
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
