"""`heschl stimuli make`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from heschl.cli import options, terminal
from heschl.errors import HeschlError

make = typer.Typer(help="Make synthetic sounds, with an index of them.", no_args_is_help=True)

Folder = Annotated[Path, typer.Option("--out", file_okay=False, help="The folder to write.")]
_SEGMENT_SECONDS = 0.03


@make.command()
def ripples(folder: Folder = Path("ripples")) -> None:
    """Thompson's 8 dynamic ripples, and 84 mixtures of them."""
    from heschl.audio import ripples
    from heschl.audio.export import export_sounds

    made = ripples.ripples()
    facts = {at.sound.id: at.facts for at in made}
    tell_written(export_sounds([at.sound for at in made], folder, facts), folder)


@make.command()
def sequences(
    folder: Folder = Path("sequences"),
    count: Annotated[int, typer.Option(min=1, max=200, help="How many for each condition.")] = 4,
    seed: options.Seed = 0,
) -> None:
    """Kumar's sequences, in which the pitch or the spectral envelope changes."""
    from heschl.audio import sequences
    from heschl.audio.export import export_sounds

    made = list(sequences.sequences(count, seed))
    facts = {at.sound.id: at.facts for at in made}
    tell_written(export_sounds([at.sound for at in made], folder, facts), folder)


@make.command()
def quilts(
    places: Annotated[list[Path], typer.Argument(metavar="SOUND...", help="Files, or folders.")],
    folder: Folder = Path("quilts"),
    segment: Annotated[
        float | None, typer.Option(help="Each segment's seconds; by default 0.03.")
    ] = None,
    boundaries: Annotated[
        Path | None, typer.Option(help="A table of segments, in seconds.")
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, help="Stop once a quilt is so long.")] = math.inf,
    seed: options.Seed = 0,
) -> None:
    """Each sound's segments in a new order that hides the seams. The order is saved beside it."""
    from heschl.audio.boundaries import read_segments
    from heschl.audio.export import export_sounds
    from heschl.audio.folders import SoundFiles
    from heschl.audio.quilts import fixed_segments, make_quilt
    from heschl.audio.sounds import Sound

    if boundaries and segment:
        raise HeschlError("Choose one of --segment and --boundaries.")
    sounds: list[Sound] = []
    for place in places:
        if place.is_dir():
            files = SoundFiles(place)
            sounds += map(files.sound, files.main)
        else:
            sounds.append(Sound.from_file(place))
    length = _SEGMENT_SECONDS if segment is None else segment
    spans = (
        read_segments(boundaries, sounds)
        if boundaries
        else [fixed_segments(at, length) for at in sounds]
    )
    made, facts, orders = [], {}, {}
    for sound, own in zip(sounds, spans, strict=True):
        quilt, name = make_quilt(sound, own, seconds=seconds, seed=seed), f"{sound.id}-quilt"
        made.append(Sound(name, lambda quilt=quilt, sound=sound: (quilt.wave(sound), sound.rate)))  # type: ignore[misc]
        facts[name] = {"source": sound.id, "segments": len(quilt.spans), "order": f"{name}.csv"}
        orders[f"{name}.csv"] = quilt.as_csv()
    tell_written(export_sounds(made, folder, facts, orders), folder)


def tell_written(count: int, folder: Path) -> None:
    """Say where the sounds are."""
    from heschl.audio.export import INDEX

    terminal.say(f"Wrote {count:,} sounds to {folder}. {INDEX} lists their ids.")
