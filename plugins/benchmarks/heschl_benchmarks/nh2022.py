"""The intracranial recordings of Norman-Haignere et al. (2022), averaged over their 3 s."""

from pathlib import PurePosixPath

import numpy as np
import xarray as xr

from heschl.data.datasets import fetch
from heschl.ordering import natural_order
from heschl.responses import label_responses
from heschl_benchmarks.natural_sounds import NaturalSoundBenchmark, read_mat, stimulus_ids

RELIABLE_COMPONENTS = (1, 2, 3, 4, 6, 7, 10, 11, 14, 15)
"""Counting from 1, as the paper does."""


class Electrodes(NaturalSoundBenchmark):
    """Electrodes, grouped by what they prefer."""

    def responses(self) -> xr.DataArray:
        columns = {}
        for preference in ("speech", "music", "song"):
            files = fetch("nh2022", f"electrodes/{preference}-*")
            for name in natural_order(files):
                found = read_mat(files[name], "R", "stim_names")
                means = zip(stimulus_ids(found["stim_names"]), found["R"].mean(axis=1), strict=True)
                columns[PurePosixPath(name).stem.removesuffix("-response")] = dict(means)
        sounds = natural_order(next(iter(columns.values())))
        return label_responses(
            [[column[sound] for column in columns.values()] for sound in sounds],
            sounds,
            targets=list(columns),
            regions=[name.partition("-")[0] for name in columns],
        )


class Components(NaturalSoundBenchmark):
    """The reliable components of all the electrodes. They are never negative."""

    def responses(self) -> xr.DataArray:
        (path,) = fetch("nh2022", "ecog_component_responses.mat").values()
        found = read_mat(path, "R", "stim_names")
        means = found["R"].mean(axis=1)[:, np.array(RELIABLE_COMPONENTS) - 1]
        names = [f"C{number}" for number in RELIABLE_COMPONENTS]
        return label_responses(
            means, stimulus_ids(found["stim_names"]), targets=names, regions=names
        )
