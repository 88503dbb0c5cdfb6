"""From sounds to pooled activations: resample, batch, run, check, cache."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

import numpy as np
import torch
import xarray as xr

from heschl import progress
from heschl.audio.sounds import Sound
from heschl.cache import ModelCache
from heschl.candidate import Candidate
from heschl.contracts.model import Activations, Description, Pooling, StoredModel
from heschl.devices import choose_device, is_out_of_memory, seeded
from heschl.errors import HeschlError, blame, some_of

# Audio in one batch. A CPU gains nothing from more, and a GPU's share halves if it doesn't fit.
_BATCH_SECONDS = {"cpu": 16.0, "cuda": 512.0, "mps": 64.0}


def extract_sounds(
    candidate: Candidate, sounds: Sequence[Sound], pooling: Pooling
) -> dict[str, xr.DataArray]:
    """By layer, `presentation` x `neuroid` [x `time_bin`]. Only uncached sounds are run.

    In a time series, the bins after a shorter sound's end are NaN.
    """
    if not sounds:
        raise HeschlError("There are no sounds to run the model on.")
    description = candidate.describe()
    if candidate.entry.revision is None and isinstance(candidate.loaded, StoredModel):
        arrays = candidate.loaded.recall([sound.id for sound in sounds], pooling)
        arrays = _checked(arrays, candidate.name, description, sounds, pooling)
    else:
        arrays = _gather(candidate, sounds, pooling)
    return {
        layer.name: _labelled(arrays[layer.name], sounds, pooling)
        for layer in description.layers
        if layer.name in arrays
    }


def _gather(candidate: Candidate, sounds: Sequence[Sound], pooling: Pooling) -> Activations:
    rows_of: dict[str, list[int]] = {}
    for row, sound in enumerate(sounds):
        rows_of.setdefault(sound.digest, []).append(row)
    arrays: Activations = {}
    distinct = [sounds[rows[0]] for rows in rows_of.values()]
    for sound, activations in _cached_then_computed(candidate, distinct, pooling):
        for layer, values in activations.items():
            held = arrays.get(layer)
            if held is None:
                held = np.full((len(sounds), *values.shape), np.nan, np.float32)
            if held.shape[1] != len(values):
                raise HeschlError(
                    f"Layer {layer!r} of {candidate.name} has {len(values)} units for {sound.id}, "
                    f"but {held.shape[1]} for other sounds. If one of its axes is time, declare "
                    f"it with heschl.Layer({layer!r}, time_axis=...)."
                )
            if values.ndim == 2:
                bins = max(held.shape[2], values.shape[1])
                held, values = _lengthened(held, bins), _lengthened(values, bins)
            held[rows_of[sound.digest]] = values
            arrays[layer] = held
    return arrays


def _lengthened(series: np.ndarray, bins: int) -> np.ndarray:
    if series.shape[-1] == bins:
        return series
    widths = [(0, 0)] * (series.ndim - 1) + [(0, bins - series.shape[-1])]
    return np.pad(series, widths, constant_values=np.nan)


def _cached_then_computed(
    candidate: Candidate, sounds: Iterable[Sound], pooling: Pooling
) -> Iterator[tuple[Sound, Activations]]:
    cache = ModelCache(candidate.fingerprint)
    by_length: dict[tuple[int, int], list[Sound]] = {}
    for sound in sounds:
        cached = cache.read(sound.digest, pooling)
        if cached is None:
            by_length.setdefault((sound.length, sound.rate), []).append(sound)
        else:
            yield sound, cached
    if not by_length:
        return
    with progress.task(f"Running {candidate.name}", sum(map(len, by_length.values()))) as advance:
        for batch, poolings in _run_batches(candidate, by_length.values(), pooling):
            for row, sound in enumerate(batch):
                for each, arrays in poolings.items():
                    activations = {layer: values[row] for layer, values in arrays.items()}
                    cache.write(sound.digest, each, activations)
                    if each == pooling:
                        yield sound, activations
            advance(len(batch))


def _run_batches(
    candidate: Candidate, equal_lengths: Iterable[list[Sound]], pooling: Pooling
) -> Iterator[tuple[list[Sound], dict[Pooling, Activations]]]:
    description = candidate.describe()
    budget = _BATCH_SECONDS[choose_device(candidate.device).type]
    for waiting in equal_lengths:
        seconds = max(waiting[0].seconds, description.input_seconds or 0)
        start = 0
        while start < len(waiting):
            size = 1 if description.batch_dependent else max(1, int(budget / seconds))
            batch = waiting[start : start + size]
            poolings = _run(candidate, batch, pooling)
            if poolings is None:
                budget = seconds * (len(batch) // 2 + 0.5)
                torch.cuda.empty_cache()
                continue
            start += len(batch)
            yield (
                batch,
                {
                    each: _checked(arrays, candidate.name, description, batch, each)
                    for each, arrays in poolings.items()
                },
            )


def _run(
    candidate: Candidate, batch: list[Sound], pooling: Pooling
) -> dict[Pooling, Activations] | None:
    """Run one batch. Gives None if it must be halved to fit in memory."""
    model, rate, first = candidate.sound_model, candidate.describe().sample_rate, batch[0]
    waves = np.stack([sound.wave(rate) for sound in batch])
    what = f"{first.id}, which lasts {first.seconds:.3g} s ({waves.shape[1]:,} samples)"
    remedy = (
        "If the model needs longer sounds, or sounds of one length, give TorchModel or "
        "FunctionModel input_seconds=..., and Heschl will pad or cut each sound to that."
    )
    # Seeded by the sound, a model that draws random numbers gives the same ones in every run.
    with blame(f"{candidate.name} failed on {what}", remedy), seeded(int(first.digest[:8], 16)):
        try:
            return model.extract_all(waves, pooling)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise HeschlError(
                    f"{candidate.name} ran out of GPU memory on the one sound {what}. "
                    "Free the GPU, or use --device cpu."
                ) from error
    return None


def _checked(
    arrays: Activations,
    model: str,
    description: Description,
    sounds: Sequence[Sound],
    pooling: Pooling,
) -> Activations:
    is_series = pooling.kind == "series"
    checked = {}
    for layer in description.layers:
        if is_series and layer.frame_rate is None:
            continue
        values = np.asarray(arrays.get(layer.name, ()), np.float32)
        if values.ndim != 2 + is_series or len(values) != len(sounds) or values.size == 0:
            raise HeschlError(
                f"For {len(sounds)} sounds, layer {layer.name!r} of {model} gave the shape "
                f"{values.shape}. `extract` must give (sound, unit{', time' * is_series}) for "
                "every layer that `describe` names."
            )
        broken = [not np.isfinite(own).all() for own in values]
        if any(broken):
            culprits = some_of(sound.id for sound in compress(sounds, broken))
            raise HeschlError(
                f"Layer {layer.name!r} of {model} has NaN or infinite activations for the sound "
                f"{culprits}. Look for a logarithm of zero or a division by zero in the model."
            )
        checked[layer.name] = values
    return checked


def _labelled(values: np.ndarray, sounds: Sequence[Sound], pooling: Pooling) -> xr.DataArray:
    array = xr.DataArray(
        values,
        dims=("presentation", "neuroid", "time_bin")[: values.ndim],
        coords={
            "stimulus_id": ("presentation", [sound.id for sound in sounds]),
            "audio": ("presentation", [sound.digest for sound in sounds]),
        },
    )
    if pooling.rate is None:
        return array
    return array.assign_coords(
        time_bin_start=("time_bin", np.arange(values.shape[2]) / pooling.rate)
    )
