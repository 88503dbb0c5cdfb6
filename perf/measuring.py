"""Timing and weighing, and reporting each figure against its target."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from heschl.io import home

# A child's peak starts at its parent's size, so a small process stands between them.
_WEIGH = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Usage:
    """What a process cost."""

    seconds: float
    gigabytes: float
    output: str


def best_times(*calls: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each call's least time. They take turns, so that a slow spell hits them alike."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            started = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


def run_python(*arguments: str, **variables: str) -> Usage:
    """Run a fresh interpreter, and give its time and its peak resident memory."""
    variables = os.environ | variables
    variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    command, started = [sys.executable, "-c", _WEIGH, *arguments], time.perf_counter()
    process = subprocess.run(command, capture_output=True, text=True, env=variables)
    if process.returncode:
        sys.exit(f"python {' '.join(arguments)} failed:\n{process.stderr}")
    output, _, peak = process.stdout.rstrip().rpartition("\n")
    return Usage(time.perf_counter() - started, peak_gigabytes(int(peak)), output)


def run_cold(*arguments: str) -> Usage:
    """`run_python`, in a new home that shares only the data."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "data").symlink_to(home.data_folder())
        return run_python(*arguments, HESCHL_HOME=scratch)


def peak_gigabytes(maxrss: int | None = None) -> float:
    """The peak resident memory of a finished process, or of this one so far."""
    maxrss = maxrss or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


@contextmanager
def empty_home() -> Iterator[Path]:
    """With nothing cached or stored. The data come from the usual home, or the mirror."""
    mirror = os.environ.get("HESCHL_MIRROR") or str(home.data_folder())
    with (
        tempfile.TemporaryDirectory() as scratch,
        mock.patch.dict(os.environ, HESCHL_HOME=scratch, HESCHL_MIRROR=mirror),
    ):
        yield Path(scratch)


class Report:
    """Prints a row of the table for each figure. A missed target shows in the exit status."""

    def __enter__(self) -> "Report":
        self._missed = False
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is None:
            sys.exit(self._missed)

    def require(self, peer: str, agrees: bool) -> None:
        """Nothing is timed unless the outputs agree."""
        if not agrees:
            sys.exit(f"Heschl does not agree with {peer}.")

    def require_agreement(
        self, peer: str, ours: np.ndarray, theirs: np.ndarray, least: float
    ) -> None:
        """The same, for arrays that must correlate."""
        self.require(peer, np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] >= least)

    def at_least(self, label: str, value: float, target: float, context: str = "") -> None:
        """Record a figure that should be high."""
        self._row(label, value, f"at least {target:,g}", value >= target, context)

    def under(self, label: str, value: float, target: float, context: str = "") -> None:
        """Record a figure that should be low."""
        self._row(label, value, f"under {target:,g}", value < target, context)

    def _row(self, label: str, value: float, target: str, met: bool, context: str) -> None:
        self._missed |= not met
        shown = f"{float(f'{value:.3g}'):,g}"
        print(
            f"| {label} | {shown} | {target}{'' if met else ': **missed**'} | {context} |",
            flush=True,
        )
