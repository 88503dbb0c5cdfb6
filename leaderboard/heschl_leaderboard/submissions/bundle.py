"""Reading an upload, which is one Python file or a zip of a folder, and which nobody trusts."""

import io
import shutil
import stat
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath

from heschl import HeschlError
from heschl_leaderboard.submissions import requirements
from heschl_leaderboard.submissions.limits import Limits, size_text

MODEL_FILE = "model.py"

_MOST_INDEX_BYTES = 16_000_000
_MAC_EXTRAS = "__MACOSX"


class TooLargeError(HeschlError):
    """An upload is past one of the server's limits."""


def inspect(upload: Path, limits: Limits) -> list[str]:
    """Give an upload's requirements. One that is unsafe or incomplete is refused, unopened."""
    if not zipfile.is_zipfile(upload):
        return []
    with _opened(upload) as archive:
        listed = _members(archive, limits).get(PurePosixPath(requirements.FILE))
        if listed is None:
            return []
        with archive.open(listed) as file:
            return requirements.parse_requirements(file.read(requirements.MOST_BYTES + 1))


def unpack(upload: Path, folder: Path, limits: Limits) -> None:
    """Make a new folder with model.py at its top. zipfile stops at each member's stated size."""
    folder.mkdir(parents=True)
    if not zipfile.is_zipfile(upload):
        shutil.copyfile(upload, folder / MODEL_FILE)
        return
    with _opened(upload) as archive:
        for name, member in _members(archive, limits).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as source, (folder / name).open("xb") as target:
                shutil.copyfileobj(source, target)


class _ShortReads(io.FileIO):
    """zipfile reads an archive's whole index at once, before its entries can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > _MOST_INDEX_BYTES:
            raise TooLargeError("The zip lists too many files. Keep only what load() needs.")
        return super().read(size)


@contextmanager
def _opened(upload: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with _ShortReads(upload) as file, zipfile.ZipFile(file) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise HeschlError(f"The zip is damaged ({error}). Pack it again.") from error


def _members(archive: zipfile.ZipFile, limits: Limits) -> dict[PurePosixPath, zipfile.ZipInfo]:
    """The files, by their paths from the folder that holds model.py."""
    listed = archive.infolist()
    size = sum(member.file_size for member in listed)
    if len(listed) > limits.files or size > limits.unpacked_bytes:
        raise TooLargeError(
            f"The zip unpacks to {size_text(size)} in {len(listed):,} files, and the server takes "
            f"{limits.described()['Unpacked']}. Keep only what load() needs."
        )
    files: dict[PurePosixPath, zipfile.ZipInfo] = {}
    for member in listed:
        path = _safe_path(member)
        if (
            not member.is_dir()
            and path.parts[0] != _MAC_EXTRAS
            and files.setdefault(path, member) is not member
        ):
            raise HeschlError(f"The zip holds {member.filename!r} twice. Pack it again.")
    tops = {path.parts[0] for path in files}
    top = tops.pop() if len(tops) == 1 and MODEL_FILE not in tops else ""
    if PurePosixPath(top, MODEL_FILE) not in files:
        raise HeschlError(f"The zip has no {MODEL_FILE} at its top. Zip the folder that holds it.")
    return {path.relative_to(top): member for path, member in files.items()}


def _safe_path(member: zipfile.ZipInfo) -> PurePosixPath:
    path = PureWindowsPath(member.filename)  # which knows both slashes, and drives
    if path.anchor or ".." in path.parts or not (path.parts or member.filename.endswith("/")):
        problem = "leads out of the folder"
    elif stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        problem = "is a link or a device"
    elif member.flag_bits & 1 or member.compress_type not in (
        zipfile.ZIP_STORED,
        zipfile.ZIP_DEFLATED,
    ):
        problem = "is encrypted, or compressed in an unusual way"
    else:
        return PurePosixPath(*path.parts)
    raise HeschlError(f"In the zip, {member.filename!r} {problem}. Pack plain files only.")
