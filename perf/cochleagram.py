"""The cochleagram beside its plain version, both in float32 on all cores, on the 165 sounds."""

import numpy as np

from heschl.audio import cochlea
from heschl_benchmarks.natural_sounds import natural_sounds
from perf.measuring import Report, best_times
from tests.support.plain_cochleagram import plain_cochleagram


def main() -> None:
    report = Report()
    waves = np.stack([sound.wave(cochlea.SAMPLE_RATE) for sound in natural_sounds().values()])
    errors = [
        np.linalg.norm(cochlea.cochleagram(wave).numpy() - plain) / np.linalg.norm(plain)
        for wave, plain in zip(waves, map(plain_cochleagram, waves), strict=True)
    ]
    report.under("largest difference from the plain version, %", 100 * max(errors), 0.5)
    fast, plain = best_times(
        lambda: cochlea.cochleagram(waves[:40]),
        lambda: [plain_cochleagram(at) for at in waves[:40]],
    )
    report.at_least(
        "times as fast as the plain version", plain / fast, 10, f"{25 * fast:.1f} ms a sound"
    )
    report.finish()


if __name__ == "__main__":
    main()
