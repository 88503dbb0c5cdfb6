"""One model's result on one benchmark, as it is stored and shown."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, computed_field

from heschl.cards import BenchmarkCard, MetricCard, ModelCard
from heschl.contracts.model import LayerInfo
from heschl.evaluation import Estimate, Evaluation

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 1


class Dependency(BaseModel):
    """Another result that this one was computed from."""

    benchmark: str
    metric: str
    key: str


class Provenance(BaseModel):
    """Where a result came from."""

    reference: str
    """The MODEL that was asked for."""
    benchmark_reference: str = ""
    """The BENCHMARK, if that is not its name."""
    arguments: dict[str, str]
    seed: int
    model_fingerprint: str
    data_fingerprint: str | None
    code_fingerprint: str | None
    dependencies: tuple[Dependency, ...] = ()
    versions: dict[str, str]
    device: str
    created: datetime
    seconds: float


class Result(BaseModel):
    """A score, with all that is needed to show it, compare it and reproduce it."""

    model_config = ConfigDict(frozen=True)

    format_version: Literal[1] = 1
    key: str
    model: str
    model_card: ModelCard = Field(repr=False)
    model_layers: tuple[LayerInfo, ...] = Field(repr=False)
    benchmark_card: BenchmarkCard = Field(repr=False)
    metric_card: MetricCard = Field(repr=False)
    evaluation: Evaluation = Field(repr=False)
    provenance: Provenance = Field(repr=False)

    _detail_path: Path | None = PrivateAttr(None)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def benchmark(self) -> str:
        """The benchmark's name."""
        return self.benchmark_card.name

    @computed_field  # type: ignore[prop-decorator]
    @property
    def metric(self) -> str:
        """The metric's name."""
        return self.metric_card.name

    @computed_field  # type: ignore[prop-decorator]
    @property
    def score(self) -> float | None:
        """The score, or None if the benchmark does not apply."""
        return _value(self.evaluation.score)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ci(self) -> tuple[float, float] | None:
        """The score's 95% interval, if it has one."""
        return self.evaluation.score.ci if self.evaluation.score else None

    @property
    def status(self) -> Literal["scored", "not applicable"]:
        """Whether there is a score. If not, `evaluation.reason` says why."""
        return "not applicable" if self.score is None else "scored"

    @property
    def groups(self) -> dict[str, float | None]:
        """Each group's score."""
        return _values(self.evaluation.groups)

    @property
    def layers(self) -> dict[str, float | None]:
        """The score with each layer forced."""
        return _values(self.evaluation.layers)

    @property
    def extras(self) -> dict[str, float | None]:
        """Figures to read beside the score."""
        return _values(self.evaluation.extras)

    @property
    def detail(self) -> xr.Dataset:
        """Per-target values; for `ridge-r2`, `target` x `layer` x `split`."""
        import xarray as xr

        if self._detail_path is not None:
            return xr.load_dataset(self._detail_path, engine="h5netcdf")
        return xr.Dataset() if self.evaluation.detail is None else self.evaluation.detail

    def with_detail_at(self, path: Path) -> Result:
        """A copy that reads its detail from a file, and so does not hold it in memory."""
        copy = self.model_copy(
            update={"evaluation": self.evaluation.model_copy(update={"detail": None})}
        )
        copy._detail_path = path
        return copy

    def summary(self) -> dict[str, Any]:
        """The numbers without their replicates, as `heschl score --json` prints them."""
        found, card = self.evaluation, self.benchmark_card
        return {
            "model": self.model,
            "benchmark": self.benchmark,
            "version": card.version,
            "metric": self.metric,
            "status": self.status,
            "reason": found.reason or None,
            "score": self.score,
            "ci": self.ci,
            "ceiling": self.ceiling,
            "groups": self.groups,
            "group_ci": {name: part.ci if part else None for name, part in found.groups.items()},
            "beside_groups": {name: _values(at) for name, at in found.beside_groups.items()},
            "subjects": _values(found.subjects),
            "layers": self.layers,
            "group_layers": {name: _values(curve) for name, curve in found.curves.items()},
            "extras": self.extras,
            "notes": [*found.notes, *filter(None, [card.limits])],
            "data": card.realism,
            "ranked": card.ranked,
            "verified": self.model_card.verified,
            "seed": self.provenance.seed,
            "fingerprint": self.provenance.model_fingerprint,
            "key": self.key,
        }

    @property
    def ceiling(self) -> float | None:
        """The benchmark's ceiling, if one is known for this metric."""
        card = self.benchmark_card
        return card.ceiling if self.metric == card.default_metric else None


def _value(estimate: Estimate | None) -> float | None:
    return None if estimate is None else estimate.value


def _values(estimates: dict[str, Estimate | None]) -> dict[str, float | None]:
    return {name: _value(estimate) for name, estimate in estimates.items()}
