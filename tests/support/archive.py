"""An archive of voxels in the published layout, with the real voxel table and planted responses."""

import io
import tarfile

import numpy as np

from heschl_benchmarks.brain.natural_sounds import natural_sounds
from heschl_benchmarks.brain.voxel_table import voxel_table
from heschl_benchmarks.brain.voxels import MEMBERS
from tests.support.synthetic import Lookup

LAYER_OF_ROI = {"tonotopic": 0, "pitch": 1, "music": 3, "speech": 4}
EXPLAINABLE = 0.7


def planted_archive(path, change=lambda arrays: arrays):
    """Write the archive, and give the five-layer model that explains 70% of each voxel's signal.

    Sounds and voxels are shuffled, and voxels with fewer scans are mixed in.
    """
    rng, table, names = np.random.default_rng(0), voxel_table(), list(natural_sounds())
    layers = rng.normal(size=(5, len(names), 4))
    source = rng.integers(5, size=len(table.voxels))
    for roi, layer in LAYER_OF_ROI.items():
        source[table.rois[roi]] = layer
    weights = rng.normal(size=(len(source), 4))
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    signal = np.sqrt(EXPLAINABLE) * np.einsum("vsu,vu->sv", layers[source], weights)
    signal += np.sqrt(1 - EXPLAINABLE) * rng.normal(size=signal.shape)
    values = signal[..., None] + rng.normal(size=(*signal.shape, 3)) + 3

    fewer = table.voxels[:500].copy()
    fewer["n_reps"], fewer["voxel_id"] = 2, -1 - np.arange(500)
    voxels = np.concatenate([table.voxels, fewer])
    values = np.concatenate([values, np.full((len(names), 500, 3), np.nan)], axis=1)
    by_sound, by_voxel = rng.permutation(len(names)), rng.permutation(len(voxels))
    sounds = np.array([(f"{name}.wav", 0) for name in names], [("stim_id", "S80"), ("kind", "i8")])
    arrays = change([values[by_sound][:, by_voxel], voxels[by_voxel], sounds[by_sound]])
    with tarfile.open(path, "w") as archive:
        for name, array in zip(MEMBERS, arrays, strict=False):
            np.save(content := io.BytesIO(), array)
            member = tarfile.TarInfo(name)
            member.size = content.tell()
            archive.addfile(member, io.BytesIO(content.getvalue()))
    return Lookup(
        {f"layer{depth}": values for depth, values in enumerate(layers)}, names, "planted"
    )
