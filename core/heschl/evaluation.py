"""What a benchmark finds: a score, its parts, and their uncertainty."""

from __future__ import annotations

import math
from numbers import Real
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

Z_95 = 1.96
_REPLICATE_DECIMALS = 6


class Estimate(BaseModel):
    """A number, with replicates scaled so that their standard deviation is its standard error.

    Replicate i of every model comes from the same resample, so differences are paired. It is
    None where the number was undefined on that resample.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    value: FiniteFloat
    standard_error: FiniteFloat | None = None
    replicates: tuple[FiniteFloat | None, ...] = Field(default=(), repr=False)

    @classmethod
    def of(cls, value: Any, replicates: ArrayLike | None = None, stretch: float = 1) -> Estimate:
        """An estimate from replicates, which are first stretched about their mean."""
        draws = np.asarray([] if replicates is None else replicates, np.float64)
        defined = np.isfinite(draws)
        if defined.sum() < max(2, draws.size / 2):
            return cls(value=float(value))
        centre = draws[defined].mean()
        draws = (centre + stretch * (draws - centre)).round(_REPLICATE_DECIMALS)
        return cls(
            value=float(value),
            standard_error=float(draws[defined].std(ddof=1)),
            replicates=tuple(draw if math.isfinite(draw) else None for draw in draws.tolist()),
        )

    @property
    def ci(self) -> tuple[float, float] | None:
        """The 95% interval: 1.96 standard errors either side."""
        if self.standard_error is None:
            return None
        return self.value - Z_95 * self.standard_error, self.value + Z_95 * self.standard_error

    def minus(self, other: Estimate) -> Estimate:
        """The paired difference."""
        if len(self.replicates) != len(other.replicates):
            return Estimate(value=self.value - other.value)
        differences = np.array(self.replicates, float) - np.array(other.replicates, float)
        return Estimate.of(self.value - other.value, differences)

    def brief(self) -> Estimate:
        """The same without replicates, for numbers that are shown but never compared."""
        return self.model_copy(update={"replicates": ()})


def _from_number(value: object) -> object:
    return Estimate(value=float(value)) if isinstance(value, Real) else value


EstimateOrNumber = Annotated[Estimate, BeforeValidator(_from_number)]


class Evaluation(BaseModel):
    """A benchmark's findings. A plain number may stand for any estimate; None is not applicable."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    score: EstimateOrNumber | None
    reason: str = ""
    """Why there is no score."""
    groups: dict[str, EstimateOrNumber | None] = {}
    subjects: dict[str, EstimateOrNumber | None] = {}
    layers: dict[str, EstimateOrNumber | None] = {}
    """The score with each layer forced."""
    curves: dict[str, dict[str, EstimateOrNumber | None]] = {}
    """The same for each group: by group, then layer."""
    beside_groups: dict[str, dict[str, EstimateOrNumber | None]] = {}
    """Figures to read beside each group's: by figure, then group."""
    extras: dict[str, EstimateOrNumber | None] = {}
    """Figures to read beside the score, such as controls."""
    notes: tuple[str, ...] = ()
    detail: Any = Field(default=None, exclude=True, repr=False)
    """An `xarray.Dataset` of per-target values. It is stored as netCDF."""

    def adding(self, *notes: str, extras: dict[str, Estimate | None] | None = None) -> Evaluation:
        """A copy with more notes and extras."""
        update = {"notes": (*self.notes, *notes), "extras": {**self.extras, **(extras or {})}}
        return self.model_copy(update=update)
