"""How a package adds to Heschl: the hooks, and the entries that they return.

A plugin is a module named by an entry point in the group `heschl`. It must be quick to import,
so an entry is a static card and a `"module:factory"` string that is imported only when used.
"""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pluggy

from heschl.cards import BenchmarkCard, DatasetCard, MetricCard, ModelCard

hookspec = pluggy.HookspecMarker("heschl")
hookimpl = pluggy.HookimplMarker("heschl")

Factory = str | Callable[..., Any]


def import_factory(factory: Factory) -> Callable[..., Any]:
    """The callable that a factory names."""
    function: Callable[..., Any] = (
        pkgutil.resolve_name(factory) if isinstance(factory, str) else factory
    )
    return function


def module_of(factory: Factory) -> str:
    """The name of the module that holds a factory."""
    return factory.partition(":")[0] if isinstance(factory, str) else factory.__module__


@dataclass(frozen=True)
class Transform:
    """A step after loading: `factory(model, **options)` gives the model that is scored."""

    factory: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelEntry:
    """A model, made by `factory(**options)` with the user's `--arg` values added."""

    card: ModelCard
    factory: Factory
    options: Mapping[str, Any] = field(default_factory=dict)
    revision: str | None = None
    """A promise that this string, the source and the libraries decide the model's output.

    With it, stored results are found without loading the model. Without it, the model is always
    loaded, and fingerprinted by its weights and its output.
    """
    libraries: tuple[str, ...] = ()
    """Distributions, beyond torch and numpy, whose versions can change the output."""
    takes_seed: bool = False
    """Whether the factory is given `seed`, which a pinned model otherwise never sees."""
    transforms: tuple[Transform, ...] = ()
    fallback_name: str = ""
    """For a card with no name: what the model is called unless it names itself once loaded."""

    @property
    def name(self) -> str:
        """The model's name, as far as it is known before loading."""
        return self.card.name or self.fallback_name


@dataclass(frozen=True)
class BenchmarkEntry:
    """A benchmark, made by `factory(**options)`."""

    card: BenchmarkCard
    factory: Factory
    options: Mapping[str, Any] = field(default_factory=dict)
    companions: tuple[str, ...] = ()
    """Other BENCHMARKs that `score` and `plot` run whenever this one is named."""


@dataclass(frozen=True)
class MetricEntry:
    """A metric, made by `factory(**options)`."""

    card: MetricCard
    factory: Factory
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class DatasetEntry:
    """A data set. Its manifest is a TSV file with the columns path, bytes, sha256 and url."""

    card: DatasetCard
    manifest: Path


@dataclass(frozen=True)
class CommandEntry:
    """A subcommand of `heschl`: a function in Typer's style, or a `typer.Typer` of several."""

    name: str
    summary: str
    factory: str


class Hooks:
    """The hooks that a plugin may implement, as functions marked with `@heschl.hookimpl`."""

    @hookspec
    def heschl_models(self) -> Iterable[ModelEntry]:
        """Models to register by name."""
        return ()

    @hookspec
    def heschl_benchmarks(self) -> Iterable[BenchmarkEntry]:
        """Benchmarks to register by name."""
        return ()

    @hookspec
    def heschl_metrics(self) -> Iterable[MetricEntry]:
        """Metrics to register by name."""
        return ()

    @hookspec
    def heschl_datasets(self) -> Iterable[DatasetEntry]:
        """Data sets for `heschl.data.fetch`."""
        return ()

    @hookspec
    def heschl_commands(self) -> Iterable[CommandEntry]:
        """Subcommands of `heschl`."""
        return ()

    @hookspec(firstresult=True)
    def heschl_resolve_model(
        self, reference: str, seed: int, resolve: Callable[[str], ModelEntry]
    ) -> ModelEntry | None:
        """Claim a MODEL that is no registered name. `resolve` resolves one nested inside it."""

    @hookspec(firstresult=True)
    def heschl_resolve_benchmark(self, reference: str) -> BenchmarkEntry | None:
        """Claim a BENCHMARK that is no registered name, such as a path."""
