"""Small studies with a planted truth."""

import json
from functools import cache
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd

import heschl
from heschl.audio.export import export_sounds
from heschl_benchmarks.brain.simulated_voxels import STAGE_OF_REGION
from heschl_benchmarks.brain.staged_network import staged_network
from tests.support.synthetic import RATE, ids, noises

AFFINE = np.array([[-2.0, 0, 0, 10], [0, 2, 0, -8], [0, 0, 3, -6], [0, 0, 0, 1]])


def toml(path="study.toml", more="", **keys):
    keys = {"name": "my study", "stimuli": "sounds", "responses": "responses.csv", **keys}
    lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
    Path(path).write_text("\n".join([*lines, more]))
    return str(path)


def loudness_table(count=24, targets=3):
    """Writes `sounds`, and gives responses that follow their level, to three decimals."""
    sounds = noises(count, seconds=0.1)
    export_sounds(sounds, Path("sounds"))
    levels = np.array([[100 * sound.wave(RATE).std()] for sound in sounds])
    values = (levels + np.random.default_rng(1).normal(0, 3, (count, targets))).round(3)
    table = pd.DataFrame(values, columns=[f"e{number}" for number in range(targets)])
    table.insert(0, "stimulus_id", ids(count))
    return table


@cache
def staged_sounds():
    sounds = heschl.load_benchmark("simulated-voxels").stimuli()
    return sounds, staged_network().extract(np.stack([sound.wave(RATE) for sound in sounds]))


def atlas():
    """Three slabs along different axes, so that no transposed map could pass."""
    labels = np.zeros((6, 5, 4), np.int16)
    labels[:2, :3, :2], labels[3:, 0, :], labels[4:, 2:, 3] = 1, 2, 3
    nibabel.save(nibabel.Nifti1Image(labels, AFFINE), "atlas.nii.gz")
    names = "\n".join(f'{label} = "{name}"' for label, name in enumerate(STAGE_OF_REGION, start=1))
    return labels, f"[regions]\n{names}\n"


def planted_volumes(labels, stages, rng, noise):
    """`(x, y, z, row)`: each region's voxels mix the units of its stage."""
    rows = len(next(iter(stages.values())))
    volumes = noise * rng.normal(size=(*labels.shape, rows))
    for label, stage in enumerate(STAGE_OF_REGION.values(), start=1):
        signal = stages[stage] @ rng.normal(size=(stages[stage].shape[1], (labels == label).sum()))
        volumes[labels == label] += ((signal - signal.mean(axis=0)) / signal.std(axis=0)).T
    return volumes


def save_image(volumes, path, tr=None):
    image = nibabel.Nifti1Image(volumes.astype(np.float32), AFFINE)
    if tr:
        image.header.set_zooms((2, 2, 3, tr))
        image.header.set_xyzt_units("mm", "sec")
    nibabel.save(image, path)
