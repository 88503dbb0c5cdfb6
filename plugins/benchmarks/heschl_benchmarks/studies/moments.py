"""Responses that have time: when each sample was taken, and whether they are kept or averaged."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from heschl import HeschlError, Sound
from heschl_benchmarks.brain.responses import RATE, binned
from heschl_benchmarks.studies.study_file import StudyFile, Timecourse

_MOST_JITTER = 0.3  # of a step, which allows for times that were rounded
_UNITS_A_SECOND = (1, 1_000)


def in_time(responses: xr.DataArray, study: StudyFile, sounds: list[Sound]) -> xr.DataArray:
    """Keep the moments that every presentation has, and average them unless they are wanted."""
    if "time_bin" not in responses.dims:
        if study.timecourse:
            raise HeschlError(
                f"[timecourse] is given, but {study.responses} has no time. Add a column `time`, "
                'or an axis "time".'
            )
        return responses
    recorded = np.isfinite(responses.values).any(axis=1).all(axis=0)
    last = np.flatnonzero(recorded).max(initial=0)
    responses = responses.isel(time_bin=slice(last + 1))
    times = responses["time_bin"].values if "time_bin" in responses.coords else np.arange(last + 1)
    responses = responses.drop_vars("time_bin", errors="ignore")
    if study.timecourse:
        start = _start(times, study.timecourse, study.responses)
        responses = binned(responses, study.timecourse.rate, start, sounds)
        notes = [f"Each sound's first {responses.sizes['time_bin'] / RATE:g} s are scored."]
    else:
        responses = responses.mean("time_bin", skipna=False, keep_attrs=True)
        notes = [f"Responses are averaged over {last + 1} moments."] if last else []
    return responses.assign_attrs(notes=[*responses.attrs.get("notes", ()), *notes])


def _start(times: NDArray[np.number], stated: Timecourse, where: object) -> float:
    """The first sample's time in seconds. The file's own may be seconds, ms or sample numbers."""
    step = float(times[-1] - times[0]) / max(1, len(times) - 1) or 1
    if np.abs(times - times[0] - step * np.arange(len(times))).max() > _MOST_JITTER * step:
        raise HeschlError(f"The times in {where} do not rise in even steps. Resample them.")
    if step != 1 and not np.isclose(step * stated.rate, _UNITS_A_SECOND, rtol=0.01).any():
        raise HeschlError(
            f"The times in {where} are {step:g} apart, which at {stated.rate:g} Hz is neither "
            "seconds nor milliseconds. Mend `rate`."
        )
    if stated.start is not None:
        return stated.start
    counts_from_one = step == times[0] == 1
    return 0 if counts_from_one else float(times[0]) / step / stated.rate
