"""Models, benchmarks and metrics, from what the user calls them."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from heschl import registry
from heschl.arguments import combinations, parse_arguments, takes_argument
from heschl.candidate import Candidate, require_model
from heschl.cards import BenchmarkCard, ModelCard
from heschl.contracts.benchmark import Benchmark
from heschl.contracts.generative import GenerativeModel
from heschl.contracts.model import Model
from heschl.errors import HeschlError, blame
from heschl.plugins import MetricEntry, ModelEntry, import_factory

if TYPE_CHECKING:
    from heschl.contracts.metric import Metric

ModelLike = str | os.PathLike[str] | Model | GenerativeModel
BenchmarkLike = str | os.PathLike[str] | Benchmark


def load_model(
    reference: str | os.PathLike[str], /, *, seed: int = 0, device: str = "auto", **arguments: Any
) -> Candidate:
    """The model that a MODEL names. Other keywords go to its `load`."""
    reference = os.fspath(reference)
    entry = registry.installed().resolve_model(reference, seed)
    return Candidate(entry, reference, arguments, seed=seed, device=device)


def load_models(
    references: Sequence[str], argument_pairs: Sequence[str], *, seed: int, device: str
) -> list[Candidate]:
    """The models of a command line: one for each reference and each match of a glob.

    Among several models, an argument goes to those that take it.
    """
    values = parse_arguments(argument_pairs)
    entries = {name: registry.installed().resolve_model(name, seed) for name in references}
    takers = {
        name: [at for at, entry in entries.items() if len(entries) == 1 or _takes(entry, name)]
        for name in values
    }
    for name, found in takers.items():
        if not found:
            raise HeschlError(f"None of these models takes the argument {name!r}. Leave it out.")
    candidates = [
        Candidate(entries[reference], reference, arguments, seed=seed, device=device)
        for reference in references
        for arguments in combinations({at: values[at] for at in values if reference in takers[at]})
    ]
    name_apart(candidates)
    return candidates


def name_apart(candidates: Sequence[Candidate]) -> None:
    """Rename different models that share a name: by their references, or else by number."""
    for candidate in candidates:
        candidate.peers = candidates
    for by_number in (False, True):
        distinct = {(candidate.name, id(candidate.entry)) for candidate in candidates}
        uses = Counter(name for name, _ in distinct)
        for number, candidate in enumerate(candidates, start=1):
            if uses[candidate.name] > 1:
                label = candidate.reference + candidate.argument_label
                candidate.name = f"{label} ({number})" if by_number else label


@contextmanager
def as_candidate(
    model: ModelLike, *, seed: int | None = None, device: str | None = None
) -> Iterator[Candidate]:
    """Whatever the Python functions accept as a model. An object ends on the device it began on."""
    if isinstance(model, Candidate):
        if seed not in (None, model.seed):
            raise HeschlError(f"{model.name} was loaded with seed {model.seed}, not {seed}.")
        model.to(device or model.device)
        yield model
    elif isinstance(model, str | os.PathLike):
        yield load_model(model, seed=seed or 0, device=device or "auto")
    else:
        card = ModelCard(kind="generative" if isinstance(model, GenerativeModel) else "sound")
        require_model(model, "The call", card)
        entry = ModelEntry(card, lambda: model, fallback_name=getattr(model, "label", "model"))
        own_device = getattr(model, "device", None)
        try:
            yield Candidate(entry, entry.name, seed=seed or 0, device=device or "auto")
        finally:
            if own_device is not None and isinstance(model, Model):
                model.to(own_device)


def load_benchmark(reference: BenchmarkLike) -> Benchmark:
    """The benchmark that a BENCHMARK names. Its data are read only when it runs."""
    if isinstance(reference, Benchmark):
        return reference
    entry = registry.installed().resolve_benchmark(os.fspath(reference))
    with blame(f"The benchmark {entry.card.name} failed to load"):
        benchmark = import_factory(entry.factory)(**entry.options)
    if not isinstance(benchmark, Benchmark):
        raise HeschlError(f"The factory of {entry.card.name} must give a heschl.Benchmark.")
    benchmark.card, benchmark.entry, benchmark.reference = entry.card, entry, os.fspath(reference)
    return benchmark


def load_metric(name: str, *, device: Any = "auto") -> Metric:
    """The registered metric, set to compute on the device."""
    from heschl.contracts.metric import EncodingMetric, EvidenceMetric, SimilarityMetric
    from heschl.devices import choose_device

    entry = registry.installed().metrics[name]
    with blame(f"The metric {name} failed to load"):
        metric: Metric = import_factory(entry.factory)(**entry.options)
    kinds = {"encoding": EncodingMetric, "similarity": SimilarityMetric, "evidence": EvidenceMetric}
    wanted = kinds[entry.card.kind]
    if not isinstance(metric, wanted):
        raise HeschlError(f"The factory of {name} must give a heschl.{wanted.__name__}.")
    metric.card, metric.device = entry.card, choose_device(device)
    return metric


def metric_for(benchmark: BenchmarkCard, name: str | None) -> MetricEntry:
    """The named metric, or the benchmark's default. A pairing that makes no sense is refused."""
    metrics = registry.installed().metrics
    entry = metrics[name or benchmark.default_metric]
    if not benchmark.takes(entry.card):
        fitting = ", ".join(other.card.name for other in metrics if benchmark.takes(other.card))
        raise HeschlError(
            f"The metric {name} does not fit {benchmark.name}. The metrics that fit are: {fitting}."
        )
    return entry


def _takes(entry: ModelEntry, argument: str) -> bool:
    try:
        with blame(entry.name):
            factory = import_factory(entry.factory)
            return argument not in entry.options and takes_argument(factory, argument)
    except HeschlError:  # it fails again in its own turn, where it stops no other model
        return True
