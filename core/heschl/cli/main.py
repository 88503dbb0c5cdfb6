"""The `heschl` command: the built-in subcommands, the plugins', and how errors are shown."""

import atexit
import errno
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any

import typer

from heschl import progress
from heschl.cli import check, compare, listing, new, score, stimuli, storage, terminal
from heschl.contracts.entries import import_factory
from heschl.errors import HeschlError, blame
from heschl.plugins import registry
from heschl.version import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line, and give its exit status."""
    if arguments is None:
        _tune_process()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        # Python would try the same output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno == errno.ENOSPC:
            terminal.show_error(HeschlError(f"Could not write the output: {error.strerror}."))
        return 1
    return status


def _tune_process() -> None:
    """Settings that only the owner of a process may change."""
    atexit.register(gc.freeze)  # or Python's last search for garbage takes 0.4 s, after torch
    gc.set_threshold(*gc.get_threshold()[:2], 100)  # and its full searches slow the imports
    # numpy's idle threads would spin for 2**26 cycles or more, on the cores that torch needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # glibc keeps freed blocks for reuse only up to the largest that it has seen, or 32 MiB
    # (see mallopt). Without this one, each small batch takes its pages from the system anew.
    bytes(30_000_000)


def _run(arguments: list[str]) -> int:
    # Before anything is imported, since a plugin or a model may print.
    output = terminal.stdout_reserved() if "--json" in arguments else nullcontext()
    with output, warnings.catch_warnings(), progress.reporting_to(terminal.ProgressBars()):
        warnings.showwarning = terminal.show_warning
        try:
            command = typer.main.get_command(_application(arguments[0] if arguments else None))
            _refuse_repeated_options(command, arguments)
            command(arguments, prog_name="heschl")
        except SystemExit as stop:
            return int(stop.code or 0)
        except HeschlError as error:
            terminal.show_error(error)
    return 1


def _refuse_repeated_options(command: Any, arguments: Sequence[str]) -> None:
    """The parser would keep only the last value of an option that takes one."""
    context, words = command.context_class(command, resilient_parsing=True), list(arguments)
    _, rest, met = command.make_parser(context).parse_args(words)
    for option in met:
        if met.count(option) > 1 and not (option.multiple or option.is_flag):
            name = "/".join(option.opts)
            raise HeschlError(f"{name} is given more than once, and takes one value. Keep one.")
    if rest and (inner := getattr(command, "commands", {}).get(rest[0])):
        _refuse_repeated_options(inner, rest[1:])


def _application(running: str | None) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    app.command("list")(listing.list_plugins)
    app.command("score")(score.score)
    app.command("compare")(compare.compare)
    app.command("check")(check.check)
    app.command("new")(new.new)
    app.add_typer(stimuli.stimuli, name="stimuli")
    app.add_typer(storage.data, name="data")
    app.add_typer(storage.cache, name="cache")
    commands = registry.installed().commands
    for name in commands.names():
        if name != running:  # only the command that runs is imported
            app.command(name, help=commands.first(name).summary)(lambda: None)
            continue
        with blame(f"The command {name} failed to load"):
            command = import_factory(commands[name].factory)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"heschl {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Score models of hearing against human auditory cortex and listeners' behaviour."""
