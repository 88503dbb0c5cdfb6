"""The site's pages and downloads, as text."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import metadata
from typing import Any

import jinja2

from heschl import registry
from heschl.cards import BenchmarkCard
from heschl.cli.figures import interval, number
from heschl.store import file_stem
from heschl_leaderboard.board import export
from heschl_leaderboard.board.circuits import contests
from heschl_leaderboard.board.entries import Entry
from heschl_leaderboard.board.summaries import SUMMARIES
from heschl_leaderboard.board.table import DEFAULT_COLUMN, Table
from heschl_leaderboard.published import figures_of_others
from heschl_leaderboard.site.circuit_pictures import circuit_pictures
from heschl_leaderboard.site.model_pictures import layer_pictures, model_pictures
from heschl_leaderboard.site.overview_pictures import overview_pictures
from heschl_leaderboard.site.picture import Picture
from heschl_leaderboard.site.reproduce import commands_for
from heschl_leaderboard.submissions.limits import Limits


class Pages:
    """Plans the site. `limits` are those of the server that will show it, if one will."""

    def __init__(self, entries: Sequence[Entry], limits: Limits | None = None) -> None:
        self._table = table = Table(entries)
        self._overview = overview_pictures(table)
        self._contests = [(at, circuit_pictures(at)) for at in contests(entries)]
        self._sections = {entry.slug: model_pictures(entry) for entry in table.entries}
        registered = {entry.card.name: entry.card for entry in registry.installed().benchmarks}
        shown = {name: column.card for name, column in table.benchmarks.items() if column.card}
        self._cards = {
            name: card
            for name, card in (shown | registered | shown).items()
            if card.model_kind == "sound"
        }
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            number=number, interval=interval, rank=export.rank_text, stem=file_stem
        )
        self._templates.globals.update(
            table=table,
            cards=self._cards,
            limits=limits,
            default=table.columns[DEFAULT_COLUMN],
            version=metadata.version("heschl"),
        )

    def pictures(self) -> dict[str, Picture]:
        """Every figure, by its file."""
        of_models = (at for own in self._sections.values() for some in own.values() for at in some)
        of_circuits = (picture for _, own in self._contests for picture in own)
        return {picture.file: picture for picture in (*self._overview, *of_models, *of_circuits)}

    def texts(self) -> dict[str, Callable[[], str]]:
        """What makes each file. The table comes last, so that its links never lead nowhere."""
        table, by = self._table, self._table.columns[DEFAULT_COLUMN]
        texts: dict[str, Callable[[], str]] = {}
        for entry in table.entries:
            texts[f"models/{entry.slug}.html"] = partial(self._model, entry)
            texts[f"scores/{entry.slug}.js"] = partial(self._replicates, entry)
        for card in self._cards.values():
            texts[f"benchmarks/{file_stem(card.name)}.html"] = partial(self._benchmark, card)
        for page in ("benchmarks.html", "compare.html", "submit.html", "status.html"):
            texts[page] = partial(self._render, page)
        return texts | {
            "circuits.html": partial(self._render, "circuits.html", contests=self._contests),
            "leaderboard.csv": lambda: export.as_csv(table, by),
            "leaderboard.json": lambda: json.dumps(export.records(table, by)),
            "index.html": partial(self._render, "index.html", pictures=self._overview),
        }

    def _render(self, template: str, root: str = "", **values: Any) -> str:
        return self._templates.get_template(template).render(root=root, **values)

    def _model(self, entry: Entry) -> str:
        history = [
            (version, _summaries({at.benchmark: at.evaluation.score for at in version.results}))
            for version in (entry.submitted.versions if entry.submitted else ())
        ]
        return self._render(
            "model.html",
            "../",
            entry=entry,
            sections=self._sections[entry.slug],
            commands=commands_for(entry),
            history=history,
        )

    def _benchmark(self, card: BenchmarkCard) -> str:
        installed = registry.installed()
        column = self._table.benchmarks.get(card.name)
        entries = self._table.ordered(column) if column else []
        scored = [
            (at, at.result(card.name)) for at in entries if column and column.cells[at.slug].score
        ]
        return self._render(
            "benchmark.html",
            "../",
            card=card,
            column=column,
            scored=scored,
            groups=list(dict.fromkeys(name for _, at in scored if at for name in at.groups)),
            metric=card.default_metric in installed.metrics
            and installed.metrics[card.default_metric].card,
            datasets=[
                installed.datasets[at].card for at in card.datasets if at in installed.datasets
            ],
            others=figures_of_others(card.name),
        )

    def _replicates(self, entry: Entry) -> str:
        """A script, since a page on a disk may load those but may fetch nothing."""
        scores = {
            key: score.model_dump(include={"value", "replicates", "subject_effects"})
            for key, column in self._table.columns.items()
            if (score := column.cells[entry.slug].score)
        }
        figures = {at.caption: at.file for at in layer_pictures(entry).values()}
        model = json.dumps({"scores": scores, "figures": figures})
        return f"heschlScores({json.dumps(entry.slug)}, {model});\n"


def _summaries(scores: Mapping[str, Any]) -> list[Any]:
    return [summary.of(scores) for summary in SUMMARIES.values()]
