"""`heschl submissions`."""

from heschl.cli import options, terminal
from heschl_leaderboard.cli.server_options import Address, Token


def submissions(to: Address, token: Token = "", as_json: options.Json = False) -> None:
    """List what you have submitted to a leaderboard server, and what became of it."""
    from heschl_leaderboard.submissions.client import Client

    client = Client(to, token)
    statuses = client.submissions()
    for status in statuses:
        if as_json:
            terminal.emit(status.model_dump(mode="json"))
        else:
            when = f"{status.submitted:%Y-%m-%d %H:%M} UTC"
            terminal.say(f"{status.name}, attempt {status.attempt}, {when}", "bold")
            terminal.say(f"{status.message}\n{client.address_of(status)}\n")
    if not statuses:
        terminal.tell("You have submitted nothing to this server.")
