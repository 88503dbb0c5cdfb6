"""Runs the same cases on the CPU and on a GPU, and compares and times them.

python -m perf.gpu_check [DEVICE] [small | large]
"""

import os
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import heschl
from heschl.compute.devices import choose_device
from perf.gpu_cases import Case, small_cases
from perf.gpu_sizes import large_cases

TOLERANCE = 0.002


@dataclass(frozen=True)
class Outcome:
    """What a case gave on one device."""

    values: np.ndarray
    seconds: float

    def difference(self, other: "Outcome") -> float:
        """The largest in any value. A NaN on either side agrees with nothing."""
        return float(np.nan_to_num(np.abs(self.values - other.values), nan=np.inf).max())


def run(case: Case, device: str, home: Path) -> Outcome:
    """Each device needs a home of its own, so that it can't read another's cache."""
    started = time.perf_counter()
    with mock.patch.dict(os.environ, HESCHL_HOME=str(home)):
        return Outcome(np.array(case.compute(device), float), time.perf_counter() - started)


def compare_devices(
    device: str, sizes: Iterable[str] = ("small",)
) -> Iterator[tuple[Case, Outcome, Outcome]]:
    """Each case, with its outcomes on the CPU and on the device."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        cases = {"small": small_cases(folder), "large": large_cases(folder)}
        for case in chain.from_iterable(cases[size] for size in sizes):
            yield case, run(case, "cpu", folder / "cpu"), run(case, device, folder / "gpu")


def main(device: str = "cuda", *sizes: str) -> None:
    if not set(sizes) <= {"small", "large"}:
        sys.exit(__doc__)
    try:
        chosen = choose_device(device)
    except heschl.HeschlError as error:
        sys.exit(f"Nothing was checked. {error}")
    name = torch.cuda.get_device_name(chosen) if chosen.type == "cuda" else device
    print(f"{name}, torch {torch.__version__}, on simulated data")
    print(f"{'case':31}{'metric':22}{'difference':>11}{'CPU, s':>9}{'GPU, s':>9}")
    failed = False
    for case, cpu, gpu in compare_devices(device, sizes or ("small", "large")):
        difference = cpu.difference(gpu)
        failed |= difference > TOLERANCE
        times = f"{cpu.seconds:9.2f}{gpu.seconds:9.2f}" + "  FAILED" * (difference > TOLERANCE)
        print(f"{case.subject:31}{case.metric:22}{difference:11.1e}{times}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main(*sys.argv[1:])
