"""Tables with a row for each subject or each moment, folded so that a row is a presentation."""

import numpy as np
import xarray as xr

from heschl import HeschlError
from heschl.errors import some_of
from heschl.io import natural_order


def folded(responses: xr.DataArray) -> xr.DataArray:
    """Moments become the axis `time_bin`, and each subject's columns become targets."""
    if "time" in responses.coords:
        moments = sorted(set(responses["time"].values.tolist()))
        responses = _spread(responses, "time", moments).rename(time="time_bin")
        responses = responses.transpose("presentation", "neuroid", ...)
    if "subject" in responses.coords and responses["subject"].dims == ("presentation",):
        subjects = natural_order(responses["subject"].values)
        spread, each = _spread(responses, "subject", subjects), []
        for subject in subjects:
            own = spread.sel(subject=subject, drop=True)
            names = [f"{subject}/{name}" for name in own["neuroid_id"].values]
            labels = {"neuroid_id": names, "subject": [subject] * len(names)}
            each.append(
                own.assign_coords({label: ("neuroid", value) for label, value in labels.items()})
            )
        responses = xr.concat(each, "neuroid")
    return responses


def row_labels(responses: xr.DataArray, *names: str) -> list[tuple[str, ...]]:
    """For each presentation, those of these labels that presentations have."""
    own = [
        name
        for name in names
        if name in responses.coords and responses[name].dims == ("presentation",)
    ]
    return list(zip(*(responses[name].values.tolist() for name in own), strict=True))


def _spread(responses: xr.DataArray, label: str, values: list[object] | list[str]) -> xr.DataArray:
    others = (name for name in ("stimulus_id", "repetition", "subject") if name != label)
    keys = row_labels(responses, *others)
    distinct = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    place_of = {value: place for place, value in enumerate(values)}
    place = (
        [distinct[key] for key in keys],
        [place_of[value] for value in responses[label].values],
    )
    times = np.zeros((len(distinct), len(values)), int)
    np.add.at(times, place, 1)
    # A shorter sound's recording may end sooner, and a later step cuts all to the shortest.
    is_wrong = (times > 1) | ((times == 0) & (label == "subject"))
    if is_wrong.any():
        names = list(distinct)
        wrong = (
            f"{names[row][0]} ({label} {values[column]})" for row, column in np.argwhere(is_wrong)
        )
        raise HeschlError(
            f"These stimuli have no row, or several: {some_of(wrong, 10)}. Give each one, and "
            "number repeats in a column `repetition`."
        )
    cube = np.full((*times.shape, *responses.shape[1:]), np.nan)
    cube[place] = responses.values
    first = np.unique(place[0], return_index=True)[1]
    example = responses.drop_vars(label).isel(presentation=first)
    dims = ("presentation", label, *example.dims[1:])
    return xr.DataArray(cube, {**example.coords, label: values}, dims, attrs=example.attrs)
