"""The cochleagram beside its plain version, both in float32 on all cores, on everyday sounds."""

import numpy as np

from heschl.audio import cochlea
from heschl_benchmarks.brain.natural_sounds import natural_sounds
from perf.measuring import Report, best_times
from tests.support.plain_cochleagram import plain_cochleagram


def measure(report: Report) -> None:
    waves = np.stack([sound.wave(cochlea.SAMPLE_RATE) for sound in natural_sounds().values()])[::4]
    errors = [
        np.linalg.norm(cochlea.cochleagram(wave).numpy() - plain) / np.linalg.norm(plain)
        for wave, plain in zip(waves, map(plain_cochleagram, waves), strict=True)
    ]
    report.require("the plain version, within 0.5%", max(errors) < 0.005)
    fast, plain = best_times(
        lambda: cochlea.cochleagram(waves[:40]),
        lambda: [plain_cochleagram(wave) for wave in waves[:40]],
    )
    report.at_least(
        "Cochleagram: times as fast as its plain version",
        plain / fast,
        10,
        f"{25 * fast:.1f} ms a sound",
    )


if __name__ == "__main__":
    with Report() as report:
        measure(report)
