"""The voxels of NIfTI images that lie in a mask or an atlas."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import xarray as xr
from nilearn import image, masking
from numpy.typing import NDArray

from heschl.audio.folders import matched
from heschl.errors import HeschlError, some_of
from heschl.files.paths import existing, reading
from heschl.files.table import Table
from heschl.problems import Problems
from heschl_benchmarks.studies.study_file import VolumeKeys

_VOXELS_A_READ = 2**24
_LABEL_COLUMN = ("index", "label", "id", "value")


class Voxels:
    """The chosen voxels on one image's grid. The mask and the atlas are brought to that grid."""

    def __init__(self, keys: VolumeKeys, example: Path) -> None:
        if keys.mask is None and keys.atlas is None:
            raise HeschlError("NIfTI responses need a `mask` or an `atlas`. Name one.")
        first = open_image(example)
        self.shape, self.affine = first.shape[:3], first.affine
        inside = np.ones(self.shape, bool) if keys.mask is None else self._on_grid(keys.mask) > 0
        self.labels: dict[str, Any] = {}
        if keys.atlas is not None:
            atlas = self._on_grid(keys.atlas)
            names = _region_names(keys, atlas)
            inside &= keys.mask is not None or np.isin(atlas, list(names))
            self.labels["region"] = [names.get(at, "") for at in atlas[inside].astype(int).tolist()]
        if not inside.any():
            raise HeschlError(f"The mask and atlas cover no voxel of {example}. Use its own space.")
        self._mask = nibabel.Nifti1Image(inside.astype(np.uint8), self.affine)
        places = np.argwhere(inside)
        self.labels["neuroid_id"] = ["{},{},{}".format(*at) for at in places.tolist()]
        self.labels |= dict(zip("ijk", places.T, strict=True))

    @property
    def grid(self) -> dict[str, NDArray[Any]]:
        """What a result needs to be written back as an image."""
        return {"volume_shape": np.array(self.shape), "volume_affine": self.affine.ravel()}

    def read(self, path: Path) -> NDArray[np.float32]:
        """`(volume, voxel)`, a few volumes at a time. NaN stays NaN."""
        found = open_image(path)
        if found.shape[:3] != self.shape or not np.allclose(found.affine, self.affine, atol=1e-3):
            raise HeschlError(f"{path} is not on the same grid as the other images. Resample it.")
        volumes = found.dataobj.reshape((*self.shape, -1)) if found.ndim != 4 else found.dataobj
        values = np.empty((volumes.shape[3], len(self.labels["i"])), np.float32)
        step = max(1, _VOXELS_A_READ // int(np.prod(self.shape)))
        with reading(path, "NIfTI"):
            for at in range(0, len(values), step):
                some = np.asarray(volumes[..., at : at + step], np.float32)
                values[at : at + step] = masking.apply_mask(
                    nibabel.Nifti1Image(some, self.affine), self._mask, ensure_finite=False
                )
        return values

    def labelled(self, values: NDArray[Any], rows: Mapping[str, Any]) -> xr.DataArray:
        """`presentation` x `neuroid`."""
        coords = {name: ("presentation", labels) for name, labels in rows.items()}
        coords |= {name: ("neuroid", labels) for name, labels in self.labels.items()}
        return xr.DataArray(values, coords, ("presentation", "neuroid"), attrs=self.grid)

    def _on_grid(self, path: Path) -> NDArray[Any]:
        found = nibabel.squeeze_image(open_image(path))
        if found.ndim > 3:
            raise HeschlError(f"{path} has several volumes. A mask or an atlas has one.")
        with reading(path, "NIfTI"), warnings.catch_warnings(action="ignore"):
            values = np.nan_to_num(found.get_fdata()).reshape((*found.shape, 1, 1)[:3])
            return image.resample_img(  # type: ignore[no-any-return]
                nibabel.Nifti1Image(values, found.affine), self.affine, self.shape, "nearest"
            ).get_fdata()


def is_image(path: Path) -> bool:
    """Whether its name is that of a NIfTI file."""
    return path.name.lower().endswith((".nii", ".nii.gz")) and not path.name.startswith(".")


def image_stem(path: Path) -> str:
    """Its name without `.nii` or `.nii.gz`."""
    return path.name[: path.name.lower().rfind(".nii")]


def open_image(path: Path) -> Any:
    """Its file stays open, or each read of a compressed one would start from the top."""
    with reading(existing(path), "NIfTI"):
        return nibabel.load(path, keep_file_open=True)


def from_images(
    place: Path,
    keys: VolumeKeys,
    rows: Mapping[str, list[str]] | None,
    ids: list[str],
    problems: Problems,
) -> xr.DataArray:
    """One image with a volume for each of the `rows`, or a folder of images named as the sounds."""
    if place.is_dir():
        paths = sorted(filter(is_image, place.iterdir()))
        if not paths:
            raise HeschlError(f"{place} holds no NIfTI images. Name a file of responses.")
        voxels = Voxels(keys, paths[0])
        each = [voxels.read(path) for path in paths]
        names = matched(map(image_stem, paths), ids, place, problems)
        rows = {
            "stimulus_id": [name for name, own in zip(names, each, strict=True) for _ in own],
            "repetition": [str(at) for own in each for at in range(len(own))],
        }
        return voxels.labelled(np.concatenate(each), rows)
    if rows is None:
        raise HeschlError(
            f"Nothing says which stimulus each volume of {place} is for. Name a table of the "
            "volumes, with the column stimulus_id, as `presentations`."
        )
    voxels = Voxels(keys, place)
    values = voxels.read(place)
    if len(values) != len(rows["stimulus_id"]):
        raise HeschlError(
            f"{place} has {len(values)} volumes, and `presentations` has "
            f"{len(rows['stimulus_id'])} rows. Give each volume one."
        )
    return voxels.labelled(values, rows)


def _region_names(keys: VolumeKeys, atlas: NDArray[Any]) -> dict[int, str]:
    present = np.unique(atlas[atlas != 0])
    if (present != present.round()).any():
        raise HeschlError(f"{keys.atlas} holds fractions. An atlas has a whole number a region.")
    if keys.regions is None:
        return {int(label): str(int(label)) for label in present}
    if isinstance(keys.regions, Path):
        table = Table(keys.regions, _LABEL_COLUMN)
        numbers = table.complete_numbers([table.required(*_LABEL_COLUMN)])[:, 0].astype(int)
        names = table.labels(table.required("name", "region", "roi"))
        return {at: name for at, name in zip(numbers.tolist(), names, strict=True) if at}
    if absent := [label for label in keys.regions if label not in present]:
        raise HeschlError(f"No voxel has the label {some_of(absent)} in {keys.atlas}.")
    return keys.regions
