"""Whole commands from an empty cache, each beside its peer: the model's bare forward passes."""

import sys
import tempfile
from operator import attrgetter
from pathlib import Path

import numpy as np
import torch

import heschl
from heschl.scoring.cache import cache_use
from perf.forward_passes import UNPADDED, batches_of, ranked_sounds, steps_of, timed_passes
from perf.measuring import Report, best_times, empty_home, run_cold, run_python
from perf.released import released

MODEL = "wav2vec2-base"


def score(*arguments: str) -> list[str]:
    return ["-m", "heschl", "score", *arguments, "--device", "cpu"]


def extraction(report: Report) -> None:
    sounds, model = (
        heschl.load_benchmark("nh2015-components").stimuli()[:64],
        heschl.load_model(MODEL, device="cpu"),
    )
    _ = model.loaded
    batches, (prepare, network) = batches_of(sounds), steps_of(MODEL)
    bare = timed_passes(batches, prepare, network)
    with torch.inference_mode():
        expected = network(prepare(batches[0])).mean(dim=1).numpy()
    (extracting,) = best_times(lambda: heschl.activations(model, sounds), rounds=1)
    means = heschl.activations(model, sounds[: len(expected)])["layer12"].values
    report.require_agreement("the bare network", means, expected, 0.999999)
    report.under(
        "Extraction from files into the cache: times the bare forward passes",
        extracting / bare.plain,
        1.15,
        bare.beside(extracting),
    )
    waves = np.stack([sound.wave(16_000) for sound in sounds[:8]])
    padded, unpadded = (
        heschl.load_model(f"whisper-tiny{variant}", device="cpu") for variant in ("", "-unpadded")
    )
    slow, fast = best_times(lambda: padded.extract(waves), lambda: unpadded.extract(waves))
    report.at_least(
        "`whisper-tiny-unpadded` on 2 s: times as fast as `whisper-tiny`", slow / fast, 10
    )


def _all_ranked(report: Report, model: str, most: float, every: int, rounds: int) -> None:
    """The first round leaves its scores in the home."""
    batches, steps, colds, bares = batches_of(ranked_sounds()), steps_of(model), [], []
    for run in (run_python, *[run_cold] * (rounds - 1)):
        colds.append(run(*score(model)))
        bares.append(timed_passes(batches, *steps, every))
    cold, bare = min(colds, key=attrgetter("seconds")), min(bares)
    label = f"`{model}` on all ranked benchmarks, cold: times the bare forward passes"
    context = f"{cold.seconds:.0f} s, in {cold.gigabytes:.1f} GB; {bare.beside(cold.seconds)}"
    report.under(label, cold.seconds / bare.plain, most, context)


def ranked(report: Report) -> None:
    _all_ranked(report, MODEL, 1.15, every=10, rounds=1)


def ranked_small(report: Report) -> None:
    _all_ranked(report, UNPADDED, 1.5, every=1, rounds=2)
    files, second = cache_use().files, run_python(*score(UNPADDED, "-b", "nh2015-within-category"))
    report.under(
        "A second benchmark on the same sounds: sounds extracted",
        cache_use().files - files,
        1,
        f"{second.seconds:.1f} s",
    )
    repeated, listing, torch_alone = (
        min(run_python(*command).seconds for _ in range(3))
        for command in (score(UNPADDED), ["-m", "heschl", "list"], ["-c", "import torch"])
    )
    report.under(
        "The cold command repeated, s",
        repeated,
        3,
        f"{repeated / torch_alone:.1f} times importing torch",
    )
    report.under(
        "`heschl list`, s", listing, 1, f"{listing / torch_alone:.1f} times importing torch"
    )


def timecourse(report: Report) -> None:
    for model in (UNPADDED, MODEL):
        runs = []
        for benchmark in ("nh2022-electrodes", "nh2022-timecourse"):
            with empty_home():
                runs.append(run_python(*score(model, "-b", benchmark)))
        averaged, usage = runs
        label = f"`{model}` on `nh2022-timecourse`, cold: times `nh2022-electrodes`"
        context = f"{usage.seconds:.0f} s, in {usage.gigabytes:.1f} GB"
        report.under(label, usage.seconds / averaged.seconds, 2.5, context)


def slowest(report: Report) -> None:
    for model, benchmark, most in (
        ("spectemp", "nh2015-components", 180),
        (MODEL, "words-in-noise", 600),
    ):
        usage, sounds = (
            run_python(*score(model, "-b", benchmark)),
            heschl.load_benchmark(benchmark).stimuli(),
        )
        loaded, waves = (
            heschl.load_model(model, device="cpu"),
            np.stack([sound.wave(16_000) for sound in sounds[:16]]),
        )
        (sample,) = best_times(lambda: loaded.extract(waves), rounds=2)  # noqa: B023
        ratio = usage.seconds / sample * len(waves) / len(sounds)
        report.under(
            f"`{model}` on `{benchmark}`, cold, s",
            usage.seconds,
            most,
            f"{ratio:.1f} times its forward passes with Heschl's matrix routines",
        )


def paper(report: Report) -> None:
    """Its first round scores the models, so the quickest is of stored scores."""
    command = ["-m", "heschl", "report", "mel", "cochleagram", UNPADDED, "--device", "cpu", "--out"]
    with (
        tempfile.TemporaryDirectory() as ours,
        tempfile.TemporaryDirectory() as theirs,
        released() as run_released,
    ):
        now, then = best_times(
            lambda: run_python(*command, ours), lambda: run_released(*command, theirs), rounds=4
        )
        drawn, drawn_then = (len(list(Path(out).glob("figures/*.pdf"))) for out in (ours, theirs))
    report.require("Heschl 0.2.0", drawn >= drawn_then > 0)
    report.at_least(
        "`report` of three stored models: times as fast as Heschl 0.2.0",
        then / now,
        3,
        f"{now:.1f} s for {drawn} figures, beside {then:.1f} s for {drawn_then}",
    )


if __name__ == "__main__":
    with Report() as report:
        for case in (extraction, ranked, ranked_small, timecourse, slowest, paper):
            if case.__name__ in (sys.argv[1:] or [case.__name__]):
                with empty_home():
                    case(report)
