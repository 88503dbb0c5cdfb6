"""`features:PATH`: activations that were computed elsewhere, from exported sounds."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from heschl.contracts.model import MEAN, Activations, Description, LayerInfo, Pooling, StoredModel
from heschl.errors import HeschlError, NotApplicableError, some_of
from heschl.files.arrays import STIMULUS_VARIABLE, Arrays
from heschl.files.names import Names, repeated
from heschl.fingerprints.digests import file_sha256
from heschl.ordering import natural_order
from heschl.wrapping.pooling import Pooler

_UNUSED_RATE = 16_000
_NOT_LAYERS = ("layers", "axes", "frame_rate", "rate", "sample_rate", "seconds")


class Features(StoredModel):
    """A layer is `(stimulus, unit)`; or `(stimulus, unit, time)`, with NaN after a sound ends."""

    def __init__(self, path: Path) -> None:
        self._path, arrays = path, Arrays(path)
        ids = arrays.name_of(*STIMULUS_VARIABLE)
        if ids is None:
            raise HeschlError(
                f"{path} has no variable stimulus_id. Save the ids of stimuli.csv in the order of "
                "the rows; in MATLAB, as a cellstr."
            )
        self._ids = arrays.texts(ids)
        if twice := repeated(self._ids):
            raise HeschlError(f"{path} has several rows for {some_of(twice)}. Keep one each.")
        stated = arrays.name_of("axes")
        axes = re.findall(r"\w+", " ".join(arrays.texts(stated))) if stated else []
        names, self._is_ordered = _layer_names(arrays, ids)
        self._layers = {
            name: arrays.arranged(name, arrays.axes_of(name, ids, len(self._ids), axes)).values
            for name in names
        }
        self._frame_rates = _frame_rates(arrays, self._layers)

    def describe(self) -> Description:
        layers = tuple(
            LayerInfo(
                name=name, depth=at * self._is_ordered, frame_rate=self._frame_rates.get(name)
            )
            for at, name in enumerate(self._layers)
        )
        return Description(sample_rate=_UNUSED_RATE, layers=layers)

    def identity(self) -> dict[str, str]:
        return {"file": file_sha256(self._path)}

    def recall(self, stimulus_ids: Sequence[str], pooling: Pooling) -> Activations:
        names, row_of = Names(self._ids), {name: row for row, name in enumerate(self._ids)}
        found = [names.find(name) for name in stimulus_ids]
        missing = [name for name, own in zip(stimulus_ids, found, strict=True) if own is None]
        if missing:
            raise NotApplicableError(
                f"{self._path.name} lacks {len(missing)} of its {len(found)} sounds: "
                f"{some_of(missing)}"
            )
        wanted = self._frame_rates if pooling.kind == "series" else self._layers
        if pooling != MEAN and (not wanted or wanted.keys() - self._frame_rates.keys()):
            raise NotApplicableError(f"it needs time, and {self._path.name} holds time averages")
        rows = [row_of[name] for name in found if name]
        return {name: self._pooled(name, self._layers[name][rows], pooling) for name in wanted}

    def _pooled(self, name: str, values: NDArray[np.float32], pooling: Pooling) -> np.ndarray:
        if name not in self._frame_rates:
            return values
        pooled = []
        for sound in values:
            frames = np.flatnonzero(~np.isnan(sound).all(axis=0)).max(initial=0) + 1
            seconds = frames / self._frame_rates[name]
            pooler = Pooler(pooling, seconds)
            pooler.add_frames(name, torch.tensor(sound[:, :frames].T[None]), seconds)
            pooled.append(pooler.pooled()[pooling][name][0])
        shortest = min(own.shape[-1] for own in pooled)
        return np.stack([own[..., :shortest] for own in pooled])


def _layer_names(arrays: Arrays, ids: str) -> tuple[list[str], bool]:
    """The layers, and whether their order says how deep they are."""
    if listed := arrays.name_of("layers"):
        found = {name: arrays.name_of(name.rpartition(".")[2]) for name in arrays.texts(listed)}
        found |= {name: name for name in found if name in arrays.variables}
        if absent := [name for name, own in found.items() if own not in arrays.numeric()]:
            raise HeschlError(f"{arrays.path} lists the layer {some_of(absent)}, and lacks it.")
        return [name for name in found.values() if name], True
    others = {ids, *map(arrays.name_of, _NOT_LAYERS)}
    names = [at for at in arrays.numeric() if at not in others and arrays.variables[at].ndim]
    if not names:
        raise HeschlError(f"{arrays.path} has no array of activations.")
    if len({re.sub(r"\d+", "", name) for name in names}) == 1:
        return natural_order(names), True
    # MATLAB sorts its variables by name, which says nothing of depth.
    return names, arrays.path.suffix.lower() != ".mat" or names != sorted(names)


def _frame_rates(arrays: Arrays, layers: dict[str, np.ndarray]) -> dict[str, float]:
    timed = [name for name, values in layers.items() if values.ndim == 3]
    stated = arrays.name_of("frame_rate")
    rates = arrays.variables[stated].ravel() if stated in arrays.numeric() else np.empty(0)
    if timed and (len(rates) not in (1, len(timed)) or not (rates > 0).all()):
        raise HeschlError(
            f"{some_of(timed)} in {arrays.path} has time, so the file needs `frame_rate`: one "
            "positive number of frames a second, or one for each such layer."
        )
    return dict(zip(timed, np.resize(rates, len(timed)).astype(float).tolist(), strict=True))
