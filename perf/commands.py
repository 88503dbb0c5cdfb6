"""Whole commands from an empty cache, each beside its peer: the model's bare forward passes."""

import os
import sys
import tempfile
import time

import numpy as np

import heschl
from perf.measuring import Report, run_python

_SAMPLE_STEP = 12  # the forward passes are timed on every twelfth batch
_BATCH = 8

# Model, benchmark, and the limits in seconds and gigabytes.
CASES = {
    "spectemp": ("spectemp", "nh2015-components", 180, None),
    "components": ("wav2vec2-base", "nh2015-components", 600, 2),
    "genre": ("wav2vec2-base", "genre-confusion", 600, None),
    "timbre": ("wav2vec2-base", "timbre", 600, None),
    "words": ("wav2vec2-base", "words-in-noise", 600, None),
}


def forward_seconds(model: str, benchmark: str) -> float:
    """How long the model alone takes on the benchmark's sounds, estimated from a sample."""
    loaded = heschl.load_model(model, device="cpu")
    rate, sounds = loaded.describe().sample_rate, heschl.load_benchmark(benchmark).stimuli()
    starts = range(0, len(sounds), _BATCH * _SAMPLE_STEP)
    batches = [np.stack([sounds[start].wave(rate)] * _BATCH) for start in starts]
    loaded.extract(batches[0])
    started = time.perf_counter()
    for batch in batches:
        loaded.extract(batch)
    sampled = sum(batch.size for batch in batches) / rate
    return (time.perf_counter() - started) * sum(sound.seconds for sound in sounds) / sampled


def main(names: list[str]) -> None:
    report = Report()
    listing, bare = (
        min(run_python(*command).seconds for _ in range(3))
        for command in (["-m", "heschl", "list"], ["-c", "import torch"])
    )
    report.under("heschl list, s", listing, 1, f"{listing / bare:.2f} x importing torch")
    for name in names or CASES:
        model, benchmark, seconds, gigabytes = CASES[name]
        command = ["-m", "heschl", "score", model, "-b", benchmark, "--device", "cpu"]
        used = run_python(*command)
        ratio = used.seconds / float(run_python("-m", "perf.commands", "--forward", name).output)
        report.under(
            f"{model} on {benchmark}, s", used.seconds, seconds, f"{ratio:.2f} x its forward passes"
        )
        if gigabytes:
            report.under(f"{model} on {benchmark}, GB", used.gigabytes, gigabytes)
        print(used.output, file=sys.stderr)
    report.finish()


if __name__ == "__main__":
    if sys.argv[1:2] == ["--forward"]:
        print(forward_seconds(*CASES[sys.argv[2]][:2]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ.setdefault("HESCHL_MIRROR", str(heschl.home.data_folder()))
            os.environ["HESCHL_HOME"] = scratch
            main(sys.argv[1:])
