"""Pieces of the sounds, which are left out in turn to find what other sounds would give."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from heschl_benchmarks.continuous.runs import Run

MOST_PARTS = 12
_PIECE_SECONDS = (4, 20)


def samples_of(runs: Sequence[Run], audio_of: Mapping[str, str]) -> list[NDArray[np.bool_]]:
    """For each run, `(sample, kept scan)`: all its scans, and then all but those of each part.

    A part is the same stretches of audio in every run, since subjects who hear the same story
    share whatever favours one model there.
    """
    lengths: dict[str, float] = {}
    for event in (event for run in runs for event in run.events):
        lengths[audio_of[event.sound]] = max(event.seconds, lengths.get(audio_of[event.sound], 0))
    size = np.clip(sum(lengths.values()) / MOST_PARTS, *_PIECE_SECONDS)
    pieces = [
        [(audio_of[sound], int(second // size)) for sound, second in run.moments_heard()]
        for run in runs
    ]
    distinct = sorted({piece for own in pieces for piece in own})
    part_of = {piece: number % MOST_PARTS for number, piece in enumerate(distinct)}
    left_out = np.arange(-1, min(MOST_PARTS, len(distinct)))[:, None]
    return [left_out != [part_of[piece] for piece in own] for own in pieces]
