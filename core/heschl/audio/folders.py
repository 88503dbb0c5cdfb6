"""A user's sounds: a folder of them, or a table that lists them."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path, PureWindowsPath

from heschl.audio.sounds import Sound
from heschl.errors import HeschlError, Problems, some_of
from heschl.io.account import Role
from heschl.io.names import SOUND_SUFFIXES, Names, folders_of, natural_order, repeated
from heschl.io.paths import existing
from heschl.io.table import STIMULUS_COLUMN, Table
from heschl.io.writing import unguarded

_BIDS_FOLDER = "stimuli"
_ID = Role("stimulus_id", STIMULUS_COLUMN[1:-2], fallbacks=STIMULUS_COLUMN[-2:])


def sounds_in(folder: Path, *, nested: bool = False) -> list[Path]:
    """The files with a sound's extension, in natural order. Hidden ones are a system's own.

    Args:
        nested: Whether to look in its subfolders too.
    """
    paths = {
        str(path): path
        for path in existing(folder).glob("**/*" if nested else "*")
        if path.suffix.lower() in SOUND_SUFFIXES
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
        and not path.is_dir()
    }
    return [paths[name] for name in natural_order(paths)]


class SoundFiles:
    """The sounds of a folder or a table, by id.

    An id is the file's name without its extension, or the one that a table gives it. A file in a
    sub-folder keeps its folders where another has the same name.

    Args:
        place: A folder of sounds, or a table with `stimulus_id` and `file`.
        channel: The channel to take, counting from 1. By default, all.
        level_db_spl: The RMS level at which the median sound was heard. All get the same gain.
    """

    def __init__(
        self, place: Path, channel: int | None = None, level_db_spl: float | None = None
    ) -> None:
        self._level = level_db_spl
        self._channel, self._folders = channel, dict[str, set[str]]()
        self.table = table = None if existing(place).is_dir() else Table(place, STIMULUS_COLUMN)
        """The table that lists them, if they were given by one."""
        if table is None:
            top, paths = sounds_in(place), sounds_in(place, nested=True)
            names = [path.relative_to(place).with_suffix("").as_posix() for path in paths]
            uses = Counter(path.stem for path in paths)
            ids = [
                path.stem if uses[path.stem] == 1 else name
                for path, name in zip(paths, names, strict=True)
            ]
        else:
            ids = names = list(map(unguarded, table.labels(table.required(_ID))))
            files = table.labels(table.required("file", "filename"))
            top = paths = [place.parent / unguarded(file) for file in files]
        if not paths:
            raise HeschlError(f"{place} holds no sounds. Save them as WAV, FLAC, AIFF, Ogg or MP3.")

        self.paths = dict(zip(ids, paths, strict=True))
        is_main = set(top or paths)
        self.main = [name for name, path in zip(ids, paths, strict=True) if path in is_main]
        """The ids of those at the top, or of all if there are none. Others count once named."""
        if twice := set(repeated(self.main)):
            shared = (path.name for name, path in zip(ids, paths, strict=True) if name in twice)
            raise HeschlError(
                f"In {place}, sounds share a name: {some_of(shared, 10)}. Keep one each."
            )
        self._names, self._id_of = Names(names), dict(zip(names, ids, strict=True))

    def find(self, typed: str) -> str | None:
        """The id of the sound that a name may mean, or None.

        Args:
            typed: A name as a user's file has it.
        """
        return self._id_of.get(self._names.find(typed) or "")

    def sound(self, name: str) -> Sound:
        """The sound whose id is `name`, not yet read."""
        return Sound.from_file(
            self.paths[name], name, channel=self._channel, full_scale_db=self.full_scale_db
        )

    @cached_property
    def full_scale_db(self) -> float | None:
        """The dB SPL of a signal with an RMS of 1; None if no level is stated."""
        return None if self._level is None else self.full_scale_db_if(self._level, self.main)

    def full_scale_db_if(self, level_db_spl: float, ids: Iterable[str]) -> float:
        """The same, if the median of the sounds with these `ids` was heard at `level_db_spl`."""
        levels = [Sound.from_file(self.paths[name], channel=self._channel).rms for name in ids]
        if not any(levels):
            raise HeschlError("Every sound is silent, so none can be at `level_db_spl`. Drop it.")
        return level_db_spl - statistics.median(20 * math.log10(rms) for rms in levels if rms)

    def readable(self, ids: Iterable[str], problems: Problems) -> list[Sound]:
        """The sounds with these ids that can be read, in natural order. The rest are problems."""
        sounds = [self.sound(name) for name in natural_order(ids) if name in self.paths]
        for sound in sounds:
            with problems.gathering():
                _ = sound.digest
        return sounds

    def matched(
        self, typed: Iterable[str], where: object, problems: Problems, *, as_paths: bool = False
    ) -> list[str]:
        """The id of each name that was typed.

        A folder that the sounds are not in is dropped, unless that makes two names one, or the
        names are meant `as_paths` from the sounds' folder.

        Args:
            typed: Names as a user's file has them.
            where: That file, for messages.
        """
        listed, id_of, astray = list(typed), {}, []
        for name in dict.fromkeys(listed):
            if (match := self._names.find(name)) is None:
                continue
            id_of[name] = self._id_of[match]
            folder = self._stray_folder(name, self.paths[id_of[name]])
            (folders := self._folders.setdefault(id_of[name], set())).add(folder)
            if len(folders) > 1 or (as_paths and folder and not PureWindowsPath(name).root):
                astray.append(name)
        unknown = [name for name in dict.fromkeys(listed) if name not in id_of]
        stems = Names({path.stem for path in self.paths.values()})
        if shared := [name for name in unknown if not folders_of(name) and stems.find(name)]:
            problems.append(
                f"{where} names {some_of(shared)}, and several folders have a sound of that name. "
                "Write each as folder/name, or give the folders in a column `folder`."
            )
        _report_unknown([name for name in unknown if name not in set(shared)], where, problems)
        if astray:
            problems.append(
                f"{where} names {some_of(astray)}, and the only sound of that name is in another "
                "folder. Add the sounds, or give as `stimuli` the folder where the paths start."
            )
        return [id_of.get(name, name) for name in listed]

    @staticmethod
    def _stray_folder(typed: str, path: Path) -> str:
        folder = next(iter(folders_of(typed)), "")
        return "" if folder in (_BIDS_FOLDER, *folders_of(str(path.absolute()))[:1]) else folder


def matched(
    typed: Iterable[str], ids: Iterable[str], where: object, problems: Problems
) -> list[str]:
    """The id of each name that was typed, with or without its folder and extension.

    Args:
        typed: Names as a user's file has them.
        where: That file, for messages.
    """
    names, listed = Names(ids), list(typed)
    id_of = {name: names.find(name) for name in dict.fromkeys(listed)}
    _report_unknown([name for name, match in id_of.items() if match is None], where, problems)
    return [id_of[name] or name for name in listed]


def _report_unknown(unknown: list[str], where: object, problems: Problems) -> None:
    if unknown:
        problems.append(
            f"{where} names stimuli that have no sound: {some_of(unknown, 20)}. "
            "Add the sounds, or mend the names."
        )
