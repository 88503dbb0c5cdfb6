"""A user's sounds: a folder of them, or a table that lists them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from heschl.audio.sounds import Sound
from heschl.errors import HeschlError, some_of
from heschl.files.names import SOUND_SUFFIXES, Names, repeated
from heschl.files.paths import existing
from heschl.files.table import STIMULUS_COLUMN, Table
from heschl.ordering import natural_order
from heschl.problems import Problems


def sounds_in(folder: Path, *, nested: bool = False) -> list[Path]:
    """The files with a sound's extension, in natural order. Hidden ones are a system's own."""
    found = {
        str(path): path
        for path in existing(folder).glob("**/*" if nested else "*")
        if path.suffix.lower() in SOUND_SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    }
    return [found[name] for name in natural_order(found)]


def sound_files(place: Path) -> dict[str, Path]:
    """By id: the file's name without its extension, or the id that a table gives it."""
    if existing(place).is_dir():
        paths = sounds_in(place) or sounds_in(place, nested=True)
        ids = [path.stem for path in paths]
    else:
        table = Table(place, STIMULUS_COLUMN)
        ids = table.labels(table.required(*STIMULUS_COLUMN))
        paths = [place.parent / at for at in table.labels(table.required("filename", "file"))]
    if not paths:
        raise HeschlError(f"{place} holds no sounds. Save them as WAV, FLAC, AIFF, Ogg or MP3.")
    if twice := set(repeated(ids)):
        files = (path.name for name, path in zip(ids, paths, strict=True) if name in twice)
        raise HeschlError(f"In {place}, sounds share a name: {some_of(files, 10)}. Keep one each.")
    return dict(zip(ids, paths, strict=True))


def readable_sounds(files: Mapping[str, Path], problems: Problems) -> list[Sound]:
    """Each is read once now, so that all the bad ones are named together."""
    sounds = [Sound.from_file(files[name], name) for name in natural_order(files)]
    for sound in sounds:
        with problems.gathering():
            _ = sound.digest
    return sounds


def matched(
    typed: Iterable[str], ids: Iterable[str], where: object, problems: Problems
) -> list[str]:
    """The id of each name that was typed, with or without its folder and extension."""
    names, listed = Names(ids), list(typed)
    found = {name: names.find(name) for name in dict.fromkeys(listed)}
    if unknown := [name for name, match in found.items() if match is None]:
        problems.append(
            f"{where} names stimuli that have no sound: {some_of(unknown, 20)}. "
            "Add the sounds, or mend the names."
        )
    return [found[name] or name for name in listed]
