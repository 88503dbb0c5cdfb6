"""The peer of a whole command: the network alone, on inputs that are ready and in batches."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
import torch

import heschl
from heschl.compute import QuickLinearLayers
from heschl.plugins import registry

UNPADDED = "whisper-tiny-unpadded"
_BATCH = 8

Step = Callable[[torch.Tensor], torch.Tensor]


@dataclass(frozen=True, order=True)
class Passes:
    """Their seconds, by torch's own matrix routines and by those that Heschl uses."""

    plain: float = 0
    quick: float = 0

    def __add__(self, other: "Passes") -> "Passes":
        return Passes(self.plain + other.plain, self.quick + other.quick)

    def beside(self, seconds: float) -> str:
        return f"{seconds / self.quick:.2f} times those with Heschl's matrix routines"


def ranked_sounds() -> list[heschl.Sound]:
    cards = [entry.card for entry in registry.installed().benchmarks if entry.card.ranked]
    return [sound for card in cards for sound in heschl.load_benchmark(card.name).stimuli()]


def batches_of(sounds: Sequence[heschl.Sound], rate: int = 16_000) -> list[torch.Tensor]:
    """Each distinct sound once, among others of its length."""
    by_length: dict[int, list[np.ndarray]] = {}
    for sound in {sound.digest: sound for sound in sounds}.values():
        wave = sound.wave(rate)
        by_length.setdefault(len(wave), []).append(wave)
    stacks = (torch.from_numpy(np.stack(waves)) for waves in by_length.values())
    return [batch for stack in stacks for batch in stack.split(_BATCH)]


def steps_of(model: str) -> tuple[Step, Step]:
    """A Hugging Face encoder's front end, which is not timed, and its network."""
    encoder = heschl.load_model(model, device="cpu").loaded
    if model == UNPADDED:  # whose own `forward` takes only 30 s
        return encoder._features, lambda batch: list(encoder._states(batch))[-1]
    return (
        lambda batch: encoder.inputs(batch)["input_values"],
        lambda batch: encoder.network(batch).last_hidden_state,
    )


def timed_passes(
    batches: Sequence[torch.Tensor], prepare: Step, network: Step, every: int = 1
) -> Passes:
    """A slow network gets only one in `every` few batches, and its time is scaled up."""
    chosen, seconds = batches[::every], []
    share = sum(map(torch.numel, chosen)) / sum(map(torch.numel, batches))
    inputs = list(map(prepare, chosen))
    for routines in (nullcontext, QuickLinearLayers):
        with torch.inference_mode(), routines():
            network(inputs[0])
            started = time.perf_counter()
            for batch in inputs:
                network(batch)
            seconds.append((time.perf_counter() - started) / share)
    return Passes(*seconds)
