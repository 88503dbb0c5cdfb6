"""`heschl data` and `heschl cache`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.filesize import decimal

from heschl.cli import options, terminal
from heschl.data.datasets import dataset_bytes, fetch, is_at_hand
from heschl.errors import HeschlError
from heschl.io import home
from heschl.plugins import registry

data = typer.Typer(help="List and fetch the data sets.", no_args_is_help=True)
cache = typer.Typer(help="Measure or empty the activation cache.", no_args_is_help=True)


@data.command("list")
def list_data(as_json: options.Json = False) -> None:
    """List the data sets, with their sources and licences."""
    cards = [dataset.card for dataset in registry.installed().datasets]
    records = [
        {**card.model_dump(), "bytes": dataset_bytes(card.name), "available": is_at_hand(card.name)}
        for card in cards
    ]
    if as_json:
        for record in records:
            terminal.emit(record)
        return
    rows = [
        (
            record["name"],
            decimal(record["bytes"]) if record["bytes"] else "unknown",
            "yes" if record["available"] else "no",
            f"{record['description']} {record['citation']} Licence: {record['licence']}.",
        )
        for record in records
    ]
    terminal.show_table(["data set", "size", "here", "source"], rows, words=4)
    terminal.say(f"\nThey are kept in {home.data_folder()}")


@data.command("fetch")
def fetch_data(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="By default, all that can be verified by checksum.", metavar="NAME"),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", exists=True, help="Take one data set from your own copy of it."),
    ] = None,
) -> None:
    """Fetch data sets now, as before working offline."""
    from heschl.data.manifest import read_manifest

    datasets = registry.installed().datasets
    if source is not None and len(names or ()) != 1:
        raise HeschlError("--from needs the name of exactly one data set. See `heschl data list`.")
    entries = [datasets[name] for name in names or ()] or [
        entry for entry in datasets if all(file.sha256 for file in read_manifest(entry.manifest))
    ]
    failed = False
    for card in (entry.card for entry in entries):
        try:
            fetch(card.name, source=source)
        except HeschlError as error:
            terminal.show_error(error)
            failed = True
        else:
            terminal.say(f"{card.name} is in {home.data_folder() / card.name}")
            terminal.say(f"  {card.citation} Licence: {card.licence}.", "dim")
    if failed:
        raise typer.Exit(1)


@cache.command("info")
def cache_info(as_json: options.Json = False) -> None:
    """Show where the cache is, and how much it holds."""
    from heschl.scoring.cache import cache_use

    use = cache_use()
    if as_json:
        terminal.emit({**vars(use), "folder": str(use.folder)})
    else:
        terminal.say(
            f"{use.folder}: {decimal(use.bytes)}; models: {use.models}; files: {use.files}"
        )


@cache.command("clear")
def cache_clear() -> None:
    """Delete the cached activations. Data and results stay."""
    from heschl.scoring.cache import cache_use, clear_cache

    freed = cache_use().bytes
    clear_cache()
    terminal.say(f"Freed {decimal(freed)}.")
