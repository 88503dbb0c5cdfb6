"""What a client asks of a worker, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from heschl import home, registry
from heschl.candidate import Candidate
from heschl.cluster.parcels import parcel_of, path_in
from heschl.contracts.benchmark import Benchmark
from heschl.fingerprints.digests import digest


@dataclass(frozen=True)
class Job:
    """One model, on benchmarks that share their sounds."""

    model: str
    arguments: dict[str, str]
    seed: int
    device: str
    benchmarks: tuple[str, ...]
    metric: str | None
    folder: str
    """The client's working directory."""
    user_folder: str
    files: dict[str, bytes]
    probes: dict[str, bytes]
    """The model's output on the client. If the worker's agrees, it takes the same fingerprint."""


@dataclass(frozen=True)
class Answer:
    """For one benchmark: its result, after any that it was computed from; or what went wrong."""

    results: tuple[tuple[str, bytes], ...]
    """Each as JSON, with its detail as netCDF."""
    seconds: float
    error: str = ""


def sharing_sounds(benchmarks: Sequence[Benchmark]) -> list[list[Benchmark]]:
    """Those with the same first data set, or from the same file, go together."""
    groups: dict[str, list[Benchmark]] = {}
    for benchmark in benchmarks:
        source = next(iter(benchmark.card.datasets), benchmark.reference.partition("#")[0])
        groups.setdefault(source, []).append(benchmark)
    return list(groups.values())


def job_for(
    candidate: Candidate,
    fingerprint: str,
    benchmarks: Sequence[Benchmark],
    metric: str | None,
    device: str,
) -> Job:
    """With every file that the model, its arguments and the benchmarks name."""
    installed, arguments = (
        registry.installed(),
        {at: str(own) for at, own in candidate.arguments.items()},
    )
    references = tuple(benchmark.reference for benchmark in benchmarks)
    named = [candidate.reference] * (
        candidate.reference.rpartition("permuted:")[2] not in installed.models
    )
    named += [name for name in references if name not in installed.benchmarks]
    # A bare word, as in mode=train, is no path just because a folder has that name.
    named += [at for at in arguments.values() if "/" in at or (path_in(at)[1] or Path()).is_file()]
    probes = {
        f"{path.parent.name}/{path.name}": path.read_bytes()
        for path in home.probes_folder().glob("*/*.safetensors")
        if digest(path.parent.name, path.stem) == fingerprint
    }
    return Job(
        model=candidate.reference,
        arguments=arguments,
        seed=candidate.seed,
        device=device,
        benchmarks=references,
        metric=metric,
        folder=str(Path.cwd()),
        user_folder=str(Path.home()),
        files=parcel_of(filter(None, (path_in(reference)[1] for reference in named))),
        probes=probes,
    )
