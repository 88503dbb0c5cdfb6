"""Timing and weighing, and reporting each figure against its target."""

import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

import torch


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
        for at, call in enumerate(calls):
            started = time.perf_counter()
            call()
            best[at] = min(best[at], time.perf_counter() - started)
    return best


def run_python(*arguments: str) -> Usage:
    """Run a fresh interpreter, and give its time and its peak resident memory."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed")
    return Usage(time.perf_counter() - started, peak_gigabytes(usage), output)


def peak_gigabytes(usage: resource.struct_rusage | None = None) -> float:
    """The peak resident memory of a finished process, or of this one so far."""
    usage = usage or resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


class Report:
    """Prints figures as they come. The script's exit status says whether all met their targets."""

    def __init__(self) -> None:
        self._missed = False
        print(f"{platform.machine()}, {os.cpu_count()} cores, torch {torch.__version__}")

    def at_least(self, what: str, value: float, target: float, context: str = "") -> None:
        """Record a figure that should be high."""
        self._line(what, value, f"at least {target:g}", value >= target, context)

    def under(self, what: str, value: float, target: float, context: str = "") -> None:
        """Record a figure that should be low."""
        self._line(what, value, f"under {target:g}", value < target, context)

    def finish(self) -> None:
        """Exit."""
        sys.exit(self._missed)

    def _line(self, what: str, value: float, target: str, met: bool, context: str) -> None:
        self._missed |= not met
        print(
            f"{'met   ' if met else 'MISSED'} {what}: {value:.3g} ({target}) {context}", flush=True
        )
