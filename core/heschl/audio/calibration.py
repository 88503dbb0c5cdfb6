"""From the numbers in a sound file to pressures at the ear."""

import math

DEFAULT_FULL_SCALE_DB = 100.0
"""The dB SPL of a signal whose RMS is 1, where nobody has stated it."""

_REFERENCE_PASCALS = 20e-6


def pascals_at(db_spl: float) -> float:
    """The RMS pressure of a sound at this level."""
    return _REFERENCE_PASCALS * math.pow(10, db_spl / 20)
