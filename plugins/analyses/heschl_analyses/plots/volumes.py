"""Voxels' values as NIfTI maps, and drawn slice by slice."""

import gzip
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl import HeschlError, Result
from heschl_analyses.plots import style

_MOST_SLICES = 8


def target_numbers(result: Result) -> pd.DataFrame:
    """Each target's labels and score, and the layer that it chose most often, counting from 1."""
    detail = result.detail
    own = [name for name, variable in detail.variables.items() if variable.dims == ("target",)]
    numbers = pd.DataFrame({name: detail[name].values for name in own})
    if "chosen_layer" in detail:
        votes = detail["chosen_layer"] == xr.DataArray(range(detail.sizes["layer"]), dims="at")
        best = votes.sum("split").argmax("at")
    elif "layer_index" in detail:
        best = detail["layer_index"]
    elif "log_bf" in detail:
        best = detail["log_bf"].argmax("layer")
    else:
        return numbers
    index, is_scored = np.asarray(best), numbers["score"].notna()
    return numbers.drop(columns="layer_index", errors="ignore").assign(
        layer=pd.Series(index + 1).where(is_scored),
        layer_name=pd.Series(detail["layer"].values[index]).where(is_scored),
    )


def volume_maps(result: Result) -> dict[str, Any]:
    """From a NIfTI study: images of `score` and `layer`, or of `depth`. Unscored voxels are NaN.

    Args:
        result: The result.

    Returns:
        The images, by name.
    """
    grid, numbers = result.detail.attrs, target_numbers(result)
    if "volume_shape" not in grid:
        raise HeschlError(f"{result.benchmark} by {result.metric} gives no value for each voxel.")
    names = [name for name in ("score", "layer", "depth") if name in numbers]
    return {name: as_image(numbers, name, grid) for name in names}


def as_image(numbers: pd.DataFrame, column: str, grid: Mapping[Any, Any]) -> Any:
    """One column, at the places in the columns `i`, `j` and `k`."""
    from nibabel import Nifti1Image

    volume = np.full(tuple(grid["volume_shape"]), np.nan, np.float32)
    volume[numbers["i"], numbers["j"], numbers["k"]] = numbers[column]
    return Nifti1Image(volume, np.reshape(grid["volume_affine"], (4, 4)))


def image_files(maps: Mapping[str, Any]) -> dict[str, bytes]:
    """The maps as a chart's attachments."""
    return {
        f"{name}.nii.gz": gzip.compress(image.to_bytes(), mtime=0) for name, image in maps.items()
    }


@style.styled()
def plot_slices(image: Any, label: str = "", *, ax: Axes | None = None) -> Axes:
    """Axial slices through a map, from below to above, with the left on the left.

    Args:
        image: A NIfTI image.
        label: For the colour bar.
        ax: The axes to draw on. By default, the current ones.

    Returns:
        The axes.
    """
    from nibabel import affines, as_closest_canonical

    ax, upright = style.axes_or_current(ax), as_closest_canonical(image)
    volume = upright.get_fdata()
    x, y, z = (
        np.unique(indices) if indices.size else [0] for indices in np.nonzero(np.isfinite(volume))
    )
    heights = np.unique(np.quantile(z, np.linspace(0, 1, _MOST_SLICES), method="nearest"))
    box = np.pad(
        volume[x[0] : x[-1] + 1, y[0] : y[-1] + 1], ((1, 1), (1, 1), (0, 0)), constant_values=np.nan
    )
    width, depth, _ = upright.header.get_zooms()
    drawn = ax.imshow(
        np.concatenate([box[:, :, height] for height in heights]).T,
        colormaps["viridis"].with_extremes(bad="#00000012"),
        origin="lower",
        aspect=depth / width,
        interpolation="nearest",
    )
    millimetres = [
        affines.apply_affine(upright.affine, (x[0], y[0], height))[2] for height in heights
    ]
    places = (np.arange(len(heights)) + 0.5) * len(box) - 0.5
    ax.set_xticks(places, [f"z = {millimetre:z.0f}" for millimetre in millimetres])
    ax.tick_params(bottom=False, left=False, labelleft=False)
    ax.spines[:].set_visible(False)
    ax.figure.colorbar(drawn, ax=ax, label=label, shrink=0.8, aspect=10)
    return ax


@style.styled()
def volume_figure(maps: Mapping[str, Any]) -> Figure:
    """A row of slices for each map."""
    figure, axes = style.panels(len(maps), most_columns=1)
    figure.set_size_inches(10, 1.9 * len(maps) + 0.9)
    for (name, image), ax in zip(maps.items(), axes, strict=True):
        plot_slices(image, name, ax=ax)
    return figure


@style.styled()
def plot_targets(result: Result, *, ax: Axes | None = None) -> Axes:
    """Every target's score, by region: a dot for each, or a violin where there are many.

    Args:
        result: The result.
        ax: The axes to draw on. By default, the current ones.

    Returns:
        The axes.
    """
    ax, numbers = style.axes_or_current(ax), target_numbers(result).dropna(subset="score")
    regions = (
        numbers["region"].replace("", "none") if "region" in numbers else ["all"] * len(numbers)
    )
    by_region = dict(list(numbers["score"].groupby(np.asarray(regions), sort=False)))
    for place, scores in enumerate(by_region.values()):
        if len(scores) > 100 and scores.nunique() > 1:
            violin: Any = ax.violinplot(scores, [place], showextrema=False)
            violin["bodies"][0].set_facecolor(style.COLOURS[0])
        else:
            spread = np.linspace(-0.2, 0.2, len(scores) + 2)[1:-1]
            ax.plot(place + spread, scores, "o", color=style.COLOURS[0], alpha=0.6, mew=0)
        ax.hlines(scores.median(), place - 0.3, place + 0.3, color="black", lw=1.5)
    style.slanted_ticks(ax, list(by_region))
    ax.set(ylabel=f"each target's {result.metric}", xlim=(-0.7, len(by_region) - 0.3))
    return ax


def map_figure(result: Result) -> tuple[Figure, pd.DataFrame, dict[str, bytes]]:
    """A NIfTI study's maps, drawn and as files."""
    maps = volume_maps(result)
    return volume_figure(maps), target_numbers(result), image_files(maps)


@style.styled()
def target_figure(result: Result) -> tuple[Figure, pd.DataFrame]:
    """Every target's score."""
    figure, (ax,) = style.panels(1)
    plot_targets(result, ax=ax)
    return figure, target_numbers(result)
