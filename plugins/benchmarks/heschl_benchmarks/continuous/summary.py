"""From each run's scores to those of regions, subjects and the study."""

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from heschl.evaluation import Estimate, Evaluation
from heschl.sampling import generator_for, measured_then_resampled, small_sample_stretch

_FEWEST_UNITS = 3


def summarised(runs: xr.Dataset) -> Evaluation:
    """Means over a subject's runs, then over subjects, then over regions.

    `runs` has `chosen` (run, area) and `forced` (run, area, layer), NaN where an area is absent.
    """
    owners = runs["run_subject"].values
    subjects = list(dict.fromkeys(owners.tolist()))
    members = np.array([owners == subject for subject in subjects], float)
    by_subject = len(subjects) >= _FEWEST_UNITS
    units = len(subjects) if by_subject else len(owners)
    counts = measured_then_resampled(units, generator_for("runs", units))[
        : None if units >= _FEWEST_UNITS else 1
    ]
    # (resample, subject, run), and (resample, subject)
    of_runs = members * (np.ones((len(counts), 1, 1)) if by_subject else counts[:, None])
    of_subjects = counts if by_subject else (of_runs.sum(axis=2) > 0).astype(float)
    of_runs /= of_runs.sum(axis=2, keepdims=True).clip(1)

    def means(values: NDArray[np.float64]) -> NDArray[np.float64]:
        """From `(run, area)` to `(resample, area)`."""
        weights = of_subjects[:, :, None] * (members @ np.isfinite(values) > 0)
        with np.errstate(invalid="ignore"):
            return np.asarray(
                (weights * (of_runs @ np.nan_to_num(values))).sum(axis=1) / weights.sum(axis=1)
            )

    def estimates(values: NDArray[np.float64]) -> tuple[Estimate, dict[str, Estimate]]:
        by_area = means(values)
        columns = [by_area.mean(axis=1), *by_area.T]
        whole, *areas = (Estimate.of(at[0], at[1:], small_sample_stretch(units)) for at in columns)
        return whole, dict(zip(runs["area"].values.tolist(), areas, strict=True))

    score, groups = estimates(runs["chosen"].values)
    forced = {
        str(at): estimates(runs["forced"].sel(layer=at).values) for at in runs["layer"].values
    }
    own = runs["chosen"].groupby("run_subject").mean().mean("area").to_series()
    note = f"The interval resamples the {units} {'subjects' if by_subject else 'runs'}."
    return Evaluation.model_validate(
        {
            "score": score,
            "groups": groups,
            "subjects": {name: own[name] for name in subjects if len(subjects) > 1},
            "layers": {layer: whole.brief() for layer, (whole, _) in forced.items()},
            "curves": {
                area: {layer: at[area].brief() for layer, (_, at) in forced.items()}
                for area in groups
            },
            "notes": [note] if score.ci else ["With so few runs, the score has no interval."],
        }
    )
