"""The result store: for each result, a JSON file with its netCDF detail beside it."""

import json
import re
import warnings
from pathlib import Path

from heschl import home
from heschl.atomic import write_atomically
from heschl.errors import HeschlError, HeschlWarning
from heschl.fingerprints.digests import digest
from heschl.result import FORMAT_VERSION, Result


def file_stem(name: str) -> str:
    """A name that is safe in any file system, and that no other name shares."""
    safe = re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip(".-")[:60]
    return safe if safe == name else f"{safe}-{digest(name)[:6]}"


def path_of(result: Result, root: Path) -> Path:
    """Where a result's JSON file lies in a store."""
    return root / file_stem(result.benchmark) / f"{file_stem(result.model)}.{result.key}.json"


def save(result: Result, root: Path | None = None) -> Result:
    """Store a result. The JSON file is written last, so it never appears without its detail."""
    path = path_of(result, root or home.results_folder())
    write_atomically(path.with_suffix(".nc"), result.detail.to_netcdf(engine="h5netcdf"))
    write_atomically(path, result.model_dump_json().encode())
    return result.with_detail_at(path.with_suffix(".nc"))


def load(path: Path) -> Result:
    """Read one stored result."""
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise HeschlError(
                f"{path} has result format {fields['format_version']}, and this Heschl reads up "
                f"to {FORMAT_VERSION}. Upgrade Heschl to read it."
            )
        return Result.model_validate(fields).with_detail_at(path.with_suffix(".nc"))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise HeschlError(f"{path} is not a whole result. Delete it, and score again.") from error


def find(benchmark: str, key: str, model: str) -> Result | None:
    """The result with this key, by preference the one stored under this model's name."""
    folder = home.results_folder() / file_stem(benchmark)
    found = [
        result
        for path in sorted(folder.glob(f"*.{key}.json"))
        if path.with_suffix(".nc").exists() and (result := _load_or_warn(path))
    ]
    return max(found, key=lambda result: result.model == model, default=None)


def stored_results(root: Path | None = None) -> list[Result]:
    """Every result in a store, by default the user's, oldest first."""
    found = filter(None, map(_load_or_warn, (root or home.results_folder()).glob("*/*.json")))
    return sorted(found, key=lambda result: result.provenance.created)


def _load_or_warn(path: Path) -> Result | None:
    try:
        return load(path)
    except HeschlError as error:
        warnings.warn(str(error), HeschlWarning, stacklevel=2)
        return None
