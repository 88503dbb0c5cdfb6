"""Many checkpoints of a small network, for which Heschl's own work shows most."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import torch

from perf import small_cnn
from perf.commands import score
from perf.forward_passes import batches_of, ranked_sounds, timed_passes
from perf.measuring import Report, best_times, empty_home, run_cold, run_python
from perf.released import released

_MORE, _REPEATED = 2, 12


def sweep_of(folder: Path, count: int) -> list[str]:
    """The command that scores so many checkpoints, each with random weights of its own."""
    (folder := folder / str(count)).mkdir()
    for step in range(count):
        torch.manual_seed(step)
        torch.save(small_cnn.SmallCnn().state_dict(), folder / f"step{step}.pt")
    return score(shutil.copy(small_cnn.__file__, folder), "--arg", f"checkpoint={folder}/*.pt")


def one_more(report: Report, one: list[str], several: list[str]) -> None:
    """The whole of `score`, which also runs three benchmarks that are not ranked."""
    of_one, of_several, bares = [], [], []
    with empty_home():
        batches = batches_of(ranked_sounds())  # this fetches the sounds too
        for _ in range(2):
            of_one.append(run_cold(*one).seconds)
            of_several.append(run_cold(*several).seconds)
            bares.append(timed_passes(batches, torch.clone, small_cnn.SmallCnn().eval()))
    seconds, bare = (min(of_several) - min(of_one)) / _MORE, min(bares)
    report.under(
        "One more checkpoint on all ranked benchmarks: times the bare forward passes",
        seconds / bare.plain,
        2.5,
        f"{seconds:.1f} s; {bare.beside(seconds)}",
    )


def repeats(report: Report, one: list[str], many: list[str]) -> None:
    commands = [[*command, "-b", "nh2015-components"] for command in (one, many)]
    with empty_home(), released() as run_released:
        runs = [partial(run, *each) for run in (run_python, run_released) for each in commands]
        # The first round stores the scores, so the quickest is a repeat.
        of_one, of_many, of_one_then, of_many_then = best_times(*runs, rounds=5)
    report.under(
        "A repeated `score` of twelve checkpoints: times that of one in Heschl 0.2.0",
        of_many / of_one_then,
        1.5,
        f"{of_many:.1f} s, which is {of_many / of_one:.1f} times that of one today; "
        f"0.2.0 took {of_many_then:.1f} s",
    )


if __name__ == "__main__":
    with Report() as report, tempfile.TemporaryDirectory() as scratch:
        one, several, many = (sweep_of(Path(scratch), n) for n in (1, 1 + _MORE, _REPEATED))
        one_more(report, one, several)
        repeats(report, one, many)
