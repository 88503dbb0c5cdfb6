"""A submission's log, which its submitter reads in a browser or a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from heschl.progress import Advance

_FIRST_CHARACTERS = 50_000
_LAST_CHARACTERS = 10_000


class JobLog:
    """Keeps the start and the end of what a model prints, with no control characters."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._room = _FIRST_CHARACTERS
        self._held_back = ""

    def say(self, line: str) -> None:
        """A line of the server's own."""
        self._append(f"{line[:_LAST_CHARACTERS]}\n")

    def relay(self, text: str) -> None:
        """Something that the model printed."""
        shown, rest = text[: self._room], text[self._room :]
        self._room -= len(shown)
        self._held_back = (self._held_back + rest)[-_LAST_CHARACTERS:]
        if shown:
            self._append(shown)

    def end_relay(self) -> None:
        """Add the model's last words, which usually say why it failed."""
        if self._held_back:
            self._append(f"\n[The model printed more. It ended:]\n{self._held_back}\n")
            self._held_back = ""

    @contextmanager
    def task(self, description: str, steps: int) -> Iterator[Advance]:
        """A reporter for `progress.reporting_to`."""
        self.say(f"{description} ({steps} to do)")
        yield lambda _done: None

    def _append(self, text: str) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(printable(text))


def printable(text: str) -> str:
    """The text with a space for each character that could steer a terminal."""
    return "".join(
        character if character.isprintable() or character == "\n" else " " for character in text
    )
