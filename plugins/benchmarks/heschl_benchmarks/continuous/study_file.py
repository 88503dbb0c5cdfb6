"""What a study of continuous fMRI may say."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from heschl.io import OneOrMore, Place
from heschl_benchmarks.studies.study_file import CardKeys, VolumeKeys

RepeatedRows = Literal["play on", "restart"]


class RunKeys(VolumeKeys):
    """One run. It may name a mask and an atlas in that subject's own space."""

    bold: Place
    events: Place
    confounds: Place | None = None
    subject: str = ""


class ContinuousFile(CardKeys, VolumeKeys):
    """Runs of BOLD images, each with its BIDS events."""

    stimuli: Place
    channel: PositiveInt | None = None
    runs: OneOrMore[RunKeys] = Field(min_length=1)
    tr: PositiveFloat | None = None
    slice_time_ref: float | None = Field(default=None, ge=0, le=1)
    """How far into each scan its values stand for. By default the sidecar says, or else 0.5."""
    repeated_rows: RepeatedRows | None = None
    """What several rows of events mean, where they name a file that could still be playing."""
    confound_columns: OneOrMore[str] = ()
    block_gap: NonNegativeFloat = 2
    """Sounds belong to one block unless more seconds of silence than this lie between them."""
