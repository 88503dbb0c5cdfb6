"""Simulated EEG with a planted response function, and NWB files."""

from datetime import UTC, datetime
from pathlib import Path

import mne
import numpy as np
import pynwb
import soundfile
from scipy.signal import lfilter

import heschl

RATE, SAMPLING = 8_000, 200
CHANNELS = ["Fz", "Cz", "Pz", "C3", "C4", "F3", "F4", "P3", "P4", "Oz"]
GAINS = np.linspace(1, -0.8, len(CHANNELS))
TROUGH, PEAK = 0.1, 0.2


def envelope_model():
    """The RMS of each 5 ms."""

    def envelope(waves):
        frames = waves[:, : waves.shape[1] // 40 * 40].reshape(len(waves), 1, -1, 40)
        return np.sqrt(np.square(frames).mean(axis=3))

    return heschl.FunctionModel(envelope, RATE, card={"name": "envelope"})


def story(name, seconds, rng):
    """Writes noise whose level changes every 20 ms, and gives that level at the EEG's rate."""
    levels = rng.uniform(0.02, 0.2, round(seconds * 50))
    Path("sounds").mkdir(exist_ok=True)
    wave = levels.repeat(RATE // 50) * rng.choice([-1, 1], len(levels) * RATE // 50)
    soundfile.write(f"sounds/{name}.wav", wave, RATE)
    return levels.repeat(SAMPLING // 50)


def eeg(played, seconds, rng, noise=0.3):
    """`(channel, sample)` in volts, for `(onset, levels)` pairs."""
    drive, lags = np.zeros(round(seconds * SAMPLING)), np.arange(80) / SAMPLING
    for onset, levels in played:
        drive[round(onset * SAMPLING) :][: len(levels)] += levels
    kernel = 0.6 * np.exp(-(((lags - PEAK) / 0.025) ** 2)) - np.exp(
        -(((lags - TROUGH) / 0.02) ** 2)
    )
    slow = lfilter([0.4], [1, -0.9], rng.normal(size=(len(CHANNELS), len(drive))))
    return 1e-5 * (GAINS[:, None] * np.convolve(drive, kernel)[: len(drive)] + noise * slow)


def as_raw(values, onsets=(), labels=(), names=CHANNELS, first=0):
    raw = mne.io.RawArray(values, mne.create_info(names, SAMPLING, "eeg"), first, verbose="error")
    return raw.set_annotations(mne.Annotations(onsets, 0, labels))


def new_nwb():
    return pynwb.NWBFile("simulated", "test", datetime(2020, 1, 1, tzinfo=UTC))


def with_trials(file, onsets, names, seconds):
    file.add_trial_column("stimulus_id", "the sound")
    for onset, name in zip(onsets, names, strict=True):
        file.add_trial(start_time=float(onset), stop_time=float(onset + seconds), stimulus_id=name)
    return file


def save_nwb(file, path):
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)
