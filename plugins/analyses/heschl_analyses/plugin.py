"""Registers the commands `plot` and `analyse`."""

from heschl.plugins import CommandEntry, hookimpl


@hookimpl
def heschl_commands() -> list[CommandEntry]:
    """See `Hooks`."""
    return [
        CommandEntry(
            "plot",
            "Draw models' results, with the plotted numbers beside each figure.",
            "heschl_analyses.cli.plot:plot",
        ),
        CommandEntry(
            "analyse",
            "Look inside a model: its likeness to another, to brain regions, and what it holds.",
            "heschl_analyses.cli.analyse:analyse",
        ),
    ]
