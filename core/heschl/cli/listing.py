"""`heschl list`."""

from enum import StrEnum
from typing import Annotated, Any

import typer

from heschl.cli import options, terminal
from heschl.contracts.cards import BenchmarkCard
from heschl.plugins import registry


class Kind(StrEnum):
    """What can be listed."""

    models = "models"
    benchmarks = "benchmarks"
    metrics = "metrics"


def list_plugins(
    kind: Annotated[Kind | None, typer.Argument(help="By default, all three.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the installed models, benchmarks and metrics."""
    for each in [kind] if kind else list(Kind):
        noun = each.value.removesuffix("s")
        cards = [entry.card for entry in getattr(registry.installed(), each.value)]
        if as_json:
            for card in cards:
                fields = card.model_dump(mode="json")
                own_kind = {"type": fields.pop("kind")} if "kind" in fields else {}
                terminal.emit({"kind": noun, **fields, **own_kind})
        else:
            rows = [(card.name, _tags(card), card.description) for card in cards]
            terminal.show_table([noun, "kind", "description"], rows, words=3)
            if each is Kind.models:
                forms = ", ".join(registry.installed().model_forms)
                terminal.say(f"\nA MODEL may also be {forms}.", "dim")


def _tags(card: Any) -> str:
    if isinstance(card, BenchmarkCard):
        label = "ranked" if card.ranked else card.realism
        return card.domain if label == "measured" else f"{card.domain}, {label}"
    return str(card.kind)
