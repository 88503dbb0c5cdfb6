"""Segment boundaries from a user's table, such as those of phones."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heschl.audio.folders import matched
from heschl.audio.sounds import Sound
from heschl.errors import HeschlError, Problems, some_of
from heschl.io.table import STIMULUS_COLUMN, Table

_START = ("start", "onset", "boundary", "time", "tmin")


def read_segments(path: Path, sounds: Sequence[Sound]) -> list[NDArray[np.float64]]:
    """Each sound's spans. With no end or duration, the times cut the whole sound into segments."""
    table, problems = Table(path, _START), Problems()
    ids, named = [sound.id for sound in sounds], table.column(*STIMULUS_COLUMN)
    if named is None and len(sounds) > 1:
        raise HeschlError(f"{path} is for several sounds, so it needs a column stimulus_id.")
    # Rows for sounds that were not asked for do no harm.
    owners = np.array(
        ids * len(table.lines)
        if named is None
        else matched(table.labels(named), ids, path, problems)
    )
    if lacking := [name for name in ids if name not in owners]:
        raise HeschlError(f"{path} has no boundaries for {some_of(lacking)}.")
    starts = table.required(*_START)
    end = table.column("end", "offset", "tmax")
    length = table.column("duration")
    times = table.complete_numbers(
        [edge for edge in (starts, length if end is None else end) if edge is not None]
    )
    if times.shape[1] == 2:
        return [(times.cumsum(axis=1) if end is None else times)[owners == name] for name in ids]
    spans = []
    for sound in sounds:
        inner = times[owners == sound.id, 0]
        edges = np.unique(np.r_[0, inner[np.abs(inner - sound.seconds) > 1e-3], sound.seconds])
        spans.append(np.column_stack([edges[:-1], edges[1:]]))
    return spans
