"""`heschl admin`."""

from pathlib import Path
from typing import Annotated

import typer

from heschl import HeschlError
from heschl.cli import options, terminal
from heschl.errors import some_of
from heschl.io import write_atomically
from heschl_leaderboard.cli.server_options import Folder, server_folder
from heschl_leaderboard.server import tokens
from heschl_leaderboard.server.database import Database
from heschl_leaderboard.server.queue import Queue
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.submissions.card import name_key

admin = typer.Typer(no_args_is_help=True, help="Run these on the server's machine.")


@admin.command()
def token(
    submitter: Annotated[str, typer.Argument(help="The name that the site will show.")],
    revoke: Annotated[bool, typer.Option("--revoke", help="Revoke all their tokens.")] = False,
    folder: Folder = None,
) -> None:
    """Issue a token to a submitter, or revoke theirs."""
    database = Database(server_folder(folder))
    if revoke:
        terminal.say(f"Revoked: {tokens.revoke(database, submitter)}.")
    else:
        terminal.say(tokens.issue(database, submitter))
        terminal.tell("Only its hash is stored, so it cannot be shown again.")


@admin.command("list")
def list_submissions(folder: Folder = None, as_json: options.Json = False) -> None:
    """List the submissions. With --json, each has its card and the path of its upload."""
    settings, rows = Settings(folder=server_folder(folder)), []
    for found in _queue(folder).all():
        model = found.reference or str(settings.upload(found.id))
        record = {"id": found.id, "status": found.status, "submitter": found.submitter}
        if as_json:
            terminal.emit(
                {**record, **found.card.model_dump(), "model": model, "sha256": found.sha256}
            )
        rows.append((*record.values(), found.card.name, model))
    if not as_json:
        terminal.show_table(["id", "status", "submitter", "name", "model"], rows, words=5)


@admin.command()
def approve(ids: Annotated[list[str], typer.Argument(metavar="ID")], folder: Folder = None) -> None:
    """Let submissions be scored. One that failed is tried again."""
    for submission in ids:
        _queue(folder).approve(submission)
        terminal.say(f"Approved {submission}.")


@admin.command()
def reject(
    submission: Annotated[str, typer.Argument(metavar="ID")],
    reason: Annotated[str, typer.Option(help="What the submitter is told.")] = "",
    folder: Folder = None,
) -> None:
    """Turn a submission down. One that is on the leaderboard is taken off."""
    _queue(folder).reject(submission, reason)
    terminal.say(f"Rejected {submission}.")


@admin.command()
def rescore(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="By default, all that are on the board."),
    ] = None,
    folder: Folder = None,
) -> None:
    """Have the server add the scores that submissions lack, as after an upgrade."""
    settings, submissions = Settings(folder=server_folder(folder)), _queue(folder).all()
    scored = [submission for submission in submissions if submission.status == "scored"]
    newest = {(own.submitter, name_key(own.card.name)): own.id for own in scored}
    if others := sorted(set(ids or ()) - {submission.id for submission in scored}):
        raise HeschlError(f"{some_of(others)} is no scored submission. See `heschl admin list`.")
    chosen = ids or list(newest.values())
    for submission in chosen:
        write_atomically(settings.rescore_request(submission), b"")
    terminal.say(
        f"Queued: {len(chosen)}. They stay on the leaderboard while the server scores them."
    )


def _queue(folder: Path | None) -> Queue:
    return Queue(Database(server_folder(folder)))
