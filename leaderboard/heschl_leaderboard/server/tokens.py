"""Submitters' tokens. Only their hashes are stored."""

import hashlib
import secrets

from pydantic import TypeAdapter, ValidationError

from heschl import HeschlError
from heschl.errors import did_you_mean
from heschl_leaderboard.server.database import Database, timestamp
from heschl_leaderboard.submissions.card import Label, bare_token


def issue(database: Database, submitter: str) -> str:
    """A new token, which can never be shown again. The submitter's others stay valid."""
    try:
        submitter = TypeAdapter(Label).validate_python(submitter)
    except ValidationError as error:
        raise HeschlError("A submitter's name is 1 to 100 printable characters.") from error
    token = f"heschl_{secrets.token_hex(32)}"
    with database.transaction() as connection:
        row = (_hashed(token), submitter, timestamp())
        connection.execute("INSERT INTO tokens (sha256, submitter, issued) VALUES (?, ?, ?)", row)
    return token


def revoke(database: Database, submitter: str) -> int:
    """Revoke all a submitter's tokens, and count them. Their names and results stay theirs."""
    with database.transaction() as connection:
        holders = [
            row[0]
            for row in connection.execute("SELECT submitter FROM tokens WHERE revoked IS NULL")
        ]
        if submitter not in holders:
            raise HeschlError(
                f"{submitter!r} has no valid token.{did_you_mean(submitter, set(holders))}"
            )
        connection.execute(
            "UPDATE tokens SET revoked = ? WHERE submitter = ? AND revoked IS NULL",
            (timestamp(), submitter),
        )
    return holders.count(submitter)


def holder(database: Database, token: str) -> str | None:
    """Whose valid token this is."""
    with database.transaction(writing=False) as connection:
        query = "SELECT submitter FROM tokens WHERE sha256 = ? AND revoked IS NULL"
        row = connection.execute(query, (_hashed(bare_token(token)),)).fetchone()
    return row and row[0]  # type: ignore[no-any-return]


def _hashed(token: str) -> str:
    """256 random bits can't be guessed, so they need no salt and no slow hash."""
    return hashlib.sha256(token.encode()).hexdigest()
