"""`heschl submit`."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from heschl import HeschlError
from heschl.cli import number, options, terminal
from heschl.errors import some_of

if TYPE_CHECKING:
    from heschl import ModelCard
    from heschl_leaderboard.submissions.card import Status
    from heschl_leaderboard.submissions.client import Client
    from heschl_leaderboard.submissions.limits import Limits

CardField = Annotated[str | None, typer.Option(help="In place of the card's own.")]


def submit(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="A Python file, a folder, or hf:org/name@COMMIT."),
    ],
    to: Annotated[str, typer.Option(metavar="URL", help="The server.")],
    token: Annotated[
        str, typer.Option(envvar="HESCHL_TOKEN", help="From the server's maintainer.")
    ] = "",
    name: CardField = None,
    description: CardField = None,
    citation: CardField = None,
    licence: CardField = None,
    training_data: CardField = None,
    trained_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BENCHMARK", help="One whose sounds or responses it was trained or tuned on."
        ),
    ] = None,
    follow: Annotated[bool, typer.Option(help="Wait, and show the log.")] = True,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Check a model, send it to a leaderboard server, and follow its status."""
    from heschl_leaderboard.submissions.card import SubmissionCard, pinned_repository
    from heschl_leaderboard.submissions.client import Client

    client = Client(to, token)
    if not token:
        raise HeschlError("Give --token, or set HESCHL_TOKEN. The server's maintainer issues them.")
    limits = client.limits()
    stated = {
        "name": name,
        "description": description,
        "citation": citation,
        "licence": licence,
        "training_data": training_data,
    }
    with tempfile.TemporaryDirectory() as scratch:
        payload: Path | str
        if model.startswith("hf:"):
            repository, _ = pinned_repository(model)
            stated["name"] = name or repository
            payload, own = model, _checked(model, device)
        else:
            payload, own = _packed(Path(model).expanduser(), Path(scratch), limits, device)
        fields = {field: value or getattr(own, field) for field, value in stated.items()}
        declared = list(dict.fromkeys([*own.trained_on, *(trained_on or ())]))
        card = SubmissionCard.read({**fields, "trained_on": declared})
        terminal.tell(f"Declared training on benchmarks: {', '.join(declared) or 'none'}.")
        status = client.send(card, payload)
    terminal.tell(f"Submitted as {status.id}: {client.url}/status.html?id={status.id}")
    if follow:
        status = _follow(client, status)
    _report(client, status, as_json)


def _packed(model: Path, scratch: Path, limits: Limits, device: str) -> tuple[Path, ModelCard]:
    """The check runs on what the server will get, so that a file left behind is missed here."""
    from heschl_leaderboard.submissions import bundle, packing

    upload = scratch / "bundle.zip"
    names = packing.pack(model, upload, limits)
    terminal.tell(f"Packed {some_of(names, 20)}.")
    bundle.inspect(upload, limits)
    source = model.resolve()
    own_name = source.parent.name if source.name == bundle.MODEL_FILE else source.name
    folder = scratch / "unpacked" / own_name.removesuffix(".py")
    bundle.unpack(upload, folder, limits)
    try:
        return upload, _checked(str(folder), device)
    except HeschlError as error:
        terminal.show_error(error)
        raise HeschlError(
            "The packed model fails its check, so nothing was sent. If it needs other files, "
            "submit a folder that holds them beside model.py."
        ) from error


def _checked(reference: str, device: str) -> ModelCard:
    from heschl import load_model
    from heschl.scoring import check_model

    report = check_model(load_model(reference, device=device))
    for warning in report.warnings:
        terminal.tell(warning, "yellow")
    if report.problems:
        raise HeschlError(" ".join(report.problems))
    return report.description.card


def _follow(client: Client, first: Status) -> Status:
    terminal.tell("Ctrl-C stops following, and does not withdraw it.")
    shown, state, status = 0, "", first
    for status in client.follow(first):
        if fresh := status.log[shown:].rstrip():
            terminal.tell(fresh, "dim")
        if status.status != state and not status.finished:
            terminal.tell(status.message)
        shown, state = len(status.log), status.status
    return status


def _report(client: Client, status: Status, as_json: bool) -> None:
    if as_json:
        terminal.emit(status.model_dump(mode="json"))
    elif status.status == "scored":
        rows = [(name, number(score)) for name, score in status.scores.items()]
        terminal.show_table(["benchmark", "score"], rows)
        terminal.say("\n".join(["", *status.flags, f"{client.url}/{status.page}"]))
    elif not status.finished:
        terminal.say(status.message)
    if status.status in ("failed", "rejected"):
        raise HeschlError(f"The submission was not scored. {status.message}")
