"""Modules that follow the HEAR API (Turian et al., 2022)."""

import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from heschl import HeschlError, Model
from heschl_models.local.files import ScopedModel
from heschl_models.local.import_scope import ImportScope

_API = ("load_model", "get_timestamp_embeddings", "get_scene_embeddings")


def hear_factory(name: str) -> Callable[..., Model]:
    """The factory for a module that is installed, or lies in the current folder."""
    folder = Path.cwd()

    def load(model_file_path: str | None = None) -> Model:
        from heschl_models.local.hear_model import wrap_hear

        scope = ImportScope(folder)
        with scope.entered():
            module = _import(name)
            arguments: list[Any] = [] if model_file_path is None else [model_file_path]
            return ScopedModel(wrap_hear(module, module.load_model(*arguments)), scope, folder)

    return load


def _import(name: str) -> ModuleType:
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise HeschlError(
            f"There is no module {name}. Install it, or run Heschl from the folder that holds it."
        ) from error
    if missing := [function for function in _API if not hasattr(module, function)]:
        raise HeschlError(f"{name} does not follow the HEAR API: it lacks {', '.join(missing)}.")
    return module
