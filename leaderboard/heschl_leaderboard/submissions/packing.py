"""Packing a model's file or folder into a bundle, on the submitter's machine."""

import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from heschl import HeschlError
from heschl.io import files_under
from heschl_leaderboard.submissions.bundle import MODEL_FILE
from heschl_leaderboard.submissions.limits import Limits, size_text


def pack(model: Path, bundle: Path, limits: Limits) -> list[str]:
    """Write a zip, and give the names in it. The same files always give the same bytes.

    Hidden files, where secrets live, stay behind; so do caches and virtual environments.
    """
    if model.is_file() and model.suffix == ".py":
        files = {MODEL_FILE: model}
    elif (model / MODEL_FILE).is_file():
        files = {path.relative_to(model).as_posix(): path for path in _files_in(model, limits)}
    else:
        raise HeschlError(
            f"{model} is not a Python file, nor a folder with {MODEL_FILE}. Submit one of those, "
            "or a pinned name such as hf:org/name@COMMIT."
        )
    size = sum(path.stat().st_size for path in files.values())
    if size > limits.upload_bytes:
        largest = max(files, key=lambda name: files[name].stat().st_size)
        raise HeschlError(
            f"{model} holds {size_text(size)}, and the server takes "
            f"{size_text(limits.upload_bytes)}. Keep only what load() needs; the largest file is "
            f"{largest}."
        )
    with zipfile.ZipFile(bundle, "w") as archive:
        for name, path in sorted(files.items()):
            member = zipfile.ZipInfo(name)
            member.file_size = path.stat().st_size
            with path.open("rb") as source, archive.open(member, "w") as target:
                shutil.copyfileobj(source, target)
    return sorted(files)


def _files_in(root: Path, limits: Limits) -> Iterator[Path]:
    for count, path in enumerate(files_under(root), start=1):
        if path.is_symlink() and not (
            path.is_file() and path.resolve().is_relative_to(root.resolve())
        ):
            raise HeschlError(
                f"{path} is a link, and not to a file within {root}. "
                "If the model needs it, put a copy there."
            )
        if count > limits.files:
            raise HeschlError(
                f"{root} holds over {limits.files:,} files. Keep only what load() needs."
            )
        if path.is_file():
            yield path
