"""Joining activations and responses by stimulus id, never by position."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray

from heschl import HeschlError
from heschl.compute import float64_device
from heschl.contracts import Resamples
from heschl.errors import some_of
from heschl.io import natural_order
from heschl_metrics.inputs.arrays import require_finite, to_float64

_DIMS = ("presentation", "neuroid")


class Aligned:
    """Layers and responses as plain arrays, with the stimuli in natural order.

    If the responses have the coordinate `baseline_category`, each category's training mean is to
    be removed from features and targets alike.
    """

    def __init__(self, layers: Mapping[str, xr.DataArray], responses: xr.DataArray) -> None:
        presented = _stimulus_ids(responses, "The responses")
        self.stimulus_ids = natural_order(presented)
        self._row_of = {name: row for row, name in enumerate(self.stimulus_ids)}
        self._layers = layers
        self.layer_names = list(layers)
        self._responses = responses.transpose(*_DIMS)
        self._presentations = self._index_presentations(presented)
        require_finite(self._responses.values, "the responses")
        self.categories: NDArray[np.intp] | None = None
        if "baseline_category" in responses.coords:
            labels = responses["baseline_category"].values[self._presentations[0]]
            self.categories = np.unique(labels, return_inverse=True)[1]

    @property
    def repetitions(self) -> int:
        """How often each stimulus was presented."""
        return len(self._presentations)

    @property
    def targets(self) -> int:
        """The number of voxels, electrodes or components."""
        return self._responses.shape[1]

    def rows(self, stimulus_ids: Iterable[str]) -> NDArray[np.intp]:
        """Where these stimuli are."""
        try:
            return np.array([self._row_of[name] for name in stimulus_ids], np.intp)
        except KeyError as error:
            raise HeschlError(f"There is no response to the stimulus {error}.") from error

    def counts(self, resamples: Resamples) -> NDArray[np.int64]:
        """The bootstrap counts, `(resample, stimulus)`."""
        counts = np.zeros((len(resamples.counts), len(self.stimulus_ids)), np.int64)
        counts[:, self.rows(resamples.stimulus_ids)] = resamples.counts
        return counts

    def features(self, layer: str) -> NDArray[Any]:
        """`(stimulus, unit)`."""
        array = self._layers[layer]
        played = _stimulus_ids(array, f"The activations of {layer}")
        if repeated := [name for name, times in Counter(played).items() if times > 1]:
            raise HeschlError(f"Several sounds have the id {some_of(repeated)}. Rename them.")
        row_of = {name: row for row, name in enumerate(played)}
        if missing := [name for name in self.stimulus_ids if name not in row_of]:
            raise HeschlError(f"There are responses to {some_of(missing)}, but no such sounds.")
        values: NDArray[Any] = array.transpose(*_DIMS).values
        require_finite(values, f"the layer {layer}")
        return values[[row_of[name] for name in self.stimulus_ids]]

    def responses(self, device: torch.device, targets: slice = slice(None)) -> torch.Tensor:
        """`(repetition, stimulus, target)`, in float64."""
        values = self._responses.values[:, targets][self._presentations]
        return to_float64(values, float64_device(device))

    def target_coords(self) -> dict[str, tuple[str, NDArray[Any]]]:
        """The responses' labels for their targets, on a dimension called `target`."""
        coords = {
            "target" if name == "neuroid_id" else str(name): ("target", coord.values)
            for name, coord in self._responses.coords.items()
            if coord.dims == ("neuroid",)
        }
        return {"target": ("target", np.arange(self.targets)), **coords}

    def _index_presentations(self, presented: list[str]) -> NDArray[np.intp]:
        """`(repetition, stimulus)`: the row of the responses that holds each."""
        labels = self._responses.coords.get("repetition", np.zeros(len(presented)))
        repetition = np.unique(labels, return_inverse=True)[1]
        place = (repetition, self.rows(presented))
        times = np.zeros((repetition.max() + 1, len(self.stimulus_ids)), int)
        np.add.at(times, place, 1)
        if (times != 1).any():
            uneven = [self.stimulus_ids[row] for row in np.flatnonzero((times != 1).any(axis=0))]
            raise HeschlError(
                f"Each stimulus needs exactly one response in each repetition, and "
                f"{some_of(uneven)} has not. Number repeats with the coordinate `repetition`."
            )
        presentations = np.empty_like(times, np.intp)
        presentations[place] = np.arange(len(presented))
        return presentations


def _stimulus_ids(array: xr.DataArray, what: str) -> list[str]:
    if set(getattr(array, "dims", ())) != set(_DIMS) or "stimulus_id" not in array.coords:
        raise HeschlError(
            f"{what} must be a DataArray of presentation x neuroid, with the coordinate "
            "stimulus_id. heschl.label_responses makes one."
        )
    return [str(name) for name in array["stimulus_id"].values]
