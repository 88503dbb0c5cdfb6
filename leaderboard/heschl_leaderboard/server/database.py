"""The SQLite file that holds the tokens and the submissions."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from heschl import HeschlError

_BUSY_SECONDS = 60
_FORMAT_1 = (
    """CREATE TABLE tokens (
        sha256 TEXT PRIMARY KEY,
        submitter TEXT NOT NULL,
        issued TEXT NOT NULL,
        revoked TEXT
    )""",
    """CREATE TABLE submissions (
        number INTEGER PRIMARY KEY,
        id TEXT NOT NULL UNIQUE,
        submitter TEXT NOT NULL,
        name_key TEXT NOT NULL,
        attempt INTEGER NOT NULL,
        card TEXT NOT NULL,
        reference TEXT,
        sha256 TEXT NOT NULL,
        submitted TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT 'waiting',
        starts INTEGER NOT NULL DEFAULT 0,
        reason TEXT NOT NULL DEFAULT '',
        flags TEXT NOT NULL DEFAULT '[]'
    )""",
)
_FORMAT_2 = (
    "ALTER TABLE submissions ADD COLUMN probe TEXT NOT NULL DEFAULT '{}'",
    "ALTER TABLE submissions ADD COLUMN before_rejection TEXT NOT NULL DEFAULT 'waiting'",
    "UPDATE submissions SET card = json_set(card, '$.arguments', json('[]'))",
)
_FORMAT_3 = (
    "ALTER TABLE submissions ADD COLUMN rejection TEXT NOT NULL DEFAULT ''",
    "UPDATE submissions SET rejection = reason, reason = '' WHERE status = 'rejected'",
)
_STEPS = (_FORMAT_1, _FORMAT_2, _FORMAT_3)
"""Each leads to its format from the one before. A new database takes them all."""

FORMAT_VERSION = len(_STEPS)
FILE = "heschl.sqlite"


class Database:
    """Any number of threads and processes may use one at once."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE
        try:
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._prepare()
        except (OSError, sqlite3.DatabaseError) as error:
            raise HeschlError(
                f"Could not open the server's database, {self._path}: {error}."
            ) from error

    @contextmanager
    def transaction(self, *, writing: bool = True) -> Iterator[sqlite3.Connection]:
        """All of it happens or none. A writer's checks still hold when it writes."""
        with closing(
            sqlite3.connect(self._path, timeout=_BUSY_SECONDS, isolation_level=None)
        ) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            with connection:
                yield connection

    def _prepare(self) -> None:
        with self.transaction() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise HeschlError(
                    f"{self._path} has format {version}, and this Heschl reads up to "
                    f"{FORMAT_VERSION}. Upgrade Heschl to read it."
                )
            for number, step in enumerate(_STEPS[version:], start=version + 1):
                for statement in step:
                    connection.execute(statement)
                connection.execute(f"PRAGMA user_version = {number}")


def timestamp(moment: datetime | None = None) -> str:
    """A time, by default now, in a form that sorts."""
    return (moment or datetime.now(UTC)).isoformat(timespec="seconds")
