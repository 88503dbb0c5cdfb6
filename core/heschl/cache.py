"""The activation cache: one file for each model fingerprint, pooling and sound."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError
from safetensors.numpy import load, save

from heschl import home
from heschl.atomic import write_atomically
from heschl.contracts.model import Activations, Description, Pooling


class ModelCache:
    """One model's part of the cache. A damaged file counts as missing."""

    def __init__(self, fingerprint: str) -> None:
        self._folder = _root() / fingerprint

    def read(self, sound_digest: str, pooling: Pooling) -> Activations | None:
        """One sound's activations, without the batch axis."""
        try:
            return load(self._path(sound_digest, pooling).read_bytes())
        except (OSError, SafetensorError):
            return None

    def write(self, sound_digest: str, pooling: Pooling, activations: Activations) -> None:
        """Keep one sound's activations."""
        arrays = {name: np.ascontiguousarray(values) for name, values in activations.items()}
        write_atomically(self._path(sound_digest, pooling), save(arrays))

    def read_description(self) -> Description | None:
        """The description, which spares loading a model whose activations are all here."""
        try:
            return Description.model_validate_json((self._folder / "model.json").read_bytes())
        except (OSError, ValidationError):
            return None

    def write_description(self, description: Description) -> None:
        """Keep the description."""
        write_atomically(self._folder / "model.json", description.model_dump_json().encode())

    def _path(self, sound_digest: str, pooling: Pooling) -> Path:
        return self._folder / str(pooling) / f"{sound_digest}.safetensors"


@dataclass(frozen=True)
class CacheUse:
    """How much the cache holds."""

    folder: Path
    models: int
    files: int
    bytes: int


def cache_use() -> CacheUse:
    """Measure the cache."""
    files = list(_root().glob("*/*/*.safetensors"))
    models = {path.parent.parent for path in files}
    return CacheUse(_root(), len(models), len(files), sum(path.stat().st_size for path in files))


def clear_cache() -> None:
    """Delete all cached activations. Data and results stay."""
    for path in _root().glob("*"):
        if path.is_dir():
            shutil.rmtree(path)


def _root() -> Path:
    # A folder of our own, since HESCHL_HOME may already have a `cache` that holds other things.
    return home.cache_folder() / "heschl-activations"
