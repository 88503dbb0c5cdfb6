"""What a study of continuous fMRI may say."""

from pydantic import Field, NonNegativeFloat, PositiveFloat

from heschl.files.settings import OneOrMore, Place
from heschl_benchmarks.studies.study_file import CardKeys, VolumeKeys


class RunKeys(VolumeKeys):
    """One run. A subject's first may name a mask and an atlas in that subject's own space."""

    bold: Place
    events: Place
    confounds: Place | None = None
    subject: str = ""


class ContinuousFile(CardKeys, VolumeKeys):
    """Runs of BOLD images, each with its BIDS events."""

    stimuli: Place
    runs: OneOrMore[RunKeys] = Field(min_length=1)
    tr: PositiveFloat | None = None
    slice_time_ref: float = Field(default=0.5, ge=0, le=1)
    """How far into each scan its values stand for. fMRIPrep corrects to the middle."""
    confound_columns: OneOrMore[str] = ()
    block_gap: NonNegativeFloat = 2
    """Sounds belong to one block unless more seconds of silence than this lie between them."""
