"""A study's sounds, as its listeners heard them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from heschl import Sound
from heschl.audio import Playback, SoundFiles, duration
from heschl.errors import Problems
from heschl.io import Role, natural_order
from heschl_benchmarks.studies.roles import GROUP
from heschl_benchmarks.studies.study_file import SoundKeys, StudyKeys


class StudySounds:
    """The sounds at the top of a study's folder, and those below it that its files name.

    Faults go to `problems`, so that the other files are still read if the folder is missing.
    """

    def __init__(self, keys: StudyKeys, problems: Problems) -> None:
        self._problems = problems
        self._channel: int | None = None
        self._level: float | None = None
        self._playbacks: dict[int, Playback] = {}  # by how many sounds had been named
        self._files: SoundFiles | None = None
        self._checked: dict[str, Sound] = {}
        self._seconds: dict[str, float] = {}
        self.named: set[str] = set()
        """The ids that the study's files have named so far."""
        if isinstance(keys, SoundKeys):
            self._channel, self._level = keys.channel, keys.level_db_spl
            with problems.gathering():
                self._files = SoundFiles(keys.stimuli, keys.channel)

    @property
    def files(self) -> SoundFiles:
        """Their paths. If there are none, the problems so far are raised."""
        if self._files is None:
            self._problems.raise_any()
        assert self._files is not None
        return self._files

    @property
    def playback(self) -> Playback:
        """The study's channel and level. A sound that no file names has no say in the level."""
        if self._level is None:
            return Playback(self._channel)
        if len(self.named) not in self._playbacks:
            played = self.named & self.files.paths.keys() or self.files.main
            full_scale_db = self.files.full_scale_db_if(self._level, played)
            self._playbacks[len(self.named)] = Playback(self._channel, full_scale_db)
        return self._playbacks[len(self.named)]

    def find(self, typed: str) -> str | None:
        """The id of the sound that a `typed` name may mean."""
        return self._files.find(typed) if self._files else typed

    def ids_of(self, typed: Iterable[str], where: object, *, as_paths: bool = False) -> list[str]:
        """The id of each name. One that has no sound is a problem.

        Args:
            typed: Names as a user's file has them.
            where: That file, for messages.
            as_paths: Whether the names are paths from the sounds' folder.
        """
        if self._files is None:
            return list(typed)
        ids = self._files.matched(typed, where, self._problems, as_paths=as_paths)
        self.named.update(ids)
        return ids

    def groups(self, role: Role = GROUP) -> list[tuple[str, str]]:
        """Each id with the group that a table of `stimuli` gives it, unless all are in one.

        Args:
            role: That of the table's column.
        """
        table = self._files.table if self._files else None
        if not table or (column := table.column(role)) is None:
            return []
        groups = table.texts(column)
        return list(zip(self.files.paths, groups, strict=True)) if len(set(groups)) > 1 else []

    def every(self) -> list[Sound]:
        """All, as their files are. Each is read once, so that the bad ones are named together."""
        if self._files is not None:
            unchecked = {*self._files.main, *self.named} - self._checked.keys()
            for sound in self._files.readable(unchecked, self._problems):
                self._checked[sound.id] = sound
        return [self._checked[name] for name in natural_order(self._checked)]

    def with_ids(self, ids: Iterable[str]) -> list[Sound]:
        """The sounds with these `ids`, in natural order. The problems so far are raised."""
        if not self.named <= self._checked.keys():
            self.every()
        self._problems.raise_any()
        at_its_level = Playback(full_scale_db=self.playback.full_scale_db).of
        return [at_its_level(self._checked[name]) for name in natural_order(ids)]

    def seconds(self, name: str) -> float:
        """How long the sound of this `name` lasts. Its samples are not held in memory."""
        if name not in self._seconds:
            self._seconds[name] = duration(self.files.paths[name])
        return self._seconds[name]

    def from_file(self, path: Path, id: str | None = None, **part: Any) -> Sound:
        """Any file, under this `id`, with the study's channel and level.

        Args:
            **part: `start` and `seconds`, as for `Sound.from_file`.
        """
        return self.playback.of(Sound.from_file(path, id, **part))
