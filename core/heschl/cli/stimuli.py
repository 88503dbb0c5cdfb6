"""`heschl stimuli`."""

from pathlib import Path
from typing import Annotated

import typer

from heschl.cli import options, terminal
from heschl.cli.making import make, tell_written
from heschl.cli.runs import chosen_benchmarks
from heschl.errors import HeschlError

stimuli = typer.Typer(help="Export a benchmark's sounds, or make new ones.", no_args_is_help=True)
stimuli.add_typer(make, name="make")

Folder = Annotated[Path, typer.Argument(metavar="DIR", file_okay=False)]


@stimuli.command()
def export(folder: Folder, benchmarks: options.Benchmarks = None) -> None:
    """Write the exact sounds that benchmarks play, with their ids: by default, the ranked ones'."""
    from heschl.audio.export import export_sounds

    chosen = chosen_benchmarks(benchmarks, None)
    sounds = [sound for benchmark in chosen for sound in benchmark.stimuli()]
    if not sounds:
        raise HeschlError(f"{chosen[0].card.name} plays no sounds.")
    tell_written(export_sounds(sounds, folder), folder)
    for card in (benchmark.card for benchmark in chosen):
        terminal.say(f"{card.title}: {card.citation} Licence: {card.licence}.", "dim")
