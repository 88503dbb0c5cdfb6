"""Nuisance regressors from a table, such as fMRIPrep's."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from heschl.errors import HeschlError, some_of
from heschl.files.table import Table

# Its tables have hundreds of columns, which together would explain everything away.
_OF_FMRIPREP = ("trans_[xyz]", "rot_[xyz]", "csf", "white_matter", "cosine*", "non_steady_state*")


def read_confounds(path: Path, patterns: Sequence[str], scans: int) -> NDArray[np.float64]:
    """`(scan, confound)`: the columns that match; by default all, or the usual ones of fMRIPrep."""
    table = Table(path)
    names = {at: table.header[at].lower() for at in table.numeric_columns()}

    def matching(pattern: str) -> list[int]:
        return [at for at, name in names.items() if fnmatchcase(name, pattern.lower())]

    if absent := [pattern for pattern in patterns if not matching(pattern)]:
        raise HeschlError(f"{path} has no column {some_of(absent)}. Mend `confound_columns`.")
    patterns = patterns or (_OF_FMRIPREP if "trans_x" in names.values() else "*")
    values = table.numbers(sorted({at for pattern in patterns for at in matching(pattern)}))
    if len(values) != scans:
        raise HeschlError(f"{path} has {len(values)} rows, and its run has {scans} scans.")
    # The first scan has no derivative.
    values[0] = np.where(np.isnan(values[0]), values[min(1, scans - 1)], values[0])
    if not np.isfinite(values).all():
        raise HeschlError(f"{path} lacks values after its first row. Leave those columns out.")
    return values
