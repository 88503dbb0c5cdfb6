"""The site's pages and downloads, as text."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib import metadata
from typing import Any

import jinja2

from heschl import BenchmarkCard
from heschl.cli import interval, number
from heschl.io import file_stem
from heschl.plugins import registry
from heschl_analyses.plots.panels import Panel
from heschl_leaderboard.board import export
from heschl_leaderboard.board.circuits import contests
from heschl_leaderboard.board.rows import Entry, as_shown
from heschl_leaderboard.board.summaries import summaries
from heschl_leaderboard.board.table import DEFAULT_COLUMN, Table
from heschl_leaderboard.published import figures_of_others
from heschl_leaderboard.site.overview_pictures import accuracy_pictures, overview_pictures
from heschl_leaderboard.site.pictures import contest_panels, file_of, model_panels
from heschl_leaderboard.site.reproduce import commands_for
from heschl_leaderboard.submissions.card import LABELS
from heschl_leaderboard.submissions.limits import Limits


class Pages:
    """Plans the site. `limits` are those of the server that will show it, if one will."""

    def __init__(self, entries: Sequence[Entry], limits: Limits | None = None) -> None:
        entries = as_shown(entries)
        self._table = table = Table(entries)
        self._overview, self._accuracies = overview_pictures(table), accuracy_pictures(table)
        self._contests = [
            (contest, contest_panels(contest.scored)) for contest in contests(entries)
        ]
        self._sections = {entry.slug: model_panels(entry) for entry in table.entries}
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
            number=number, interval=interval, rank=export.rank_text, stem=file_stem, file=file_of
        )
        self._templates.globals.update(
            table=table,
            cards=self._cards,
            limits=limits,
            labels=LABELS,
            default=table.columns[DEFAULT_COLUMN],
            version=metadata.version("heschl"),
        )

    def pictures(self) -> dict[str, Panel]:
        """Every figure, by its file."""
        of_models = (
            panel for own in self._sections.values() for some in own.values() for panel in some
        )
        of_circuits = (picture for _, own in self._contests for picture in own)
        return {
            file_of(picture): picture
            for picture in (*self._overview, *self._accuracies, *of_models, *of_circuits)
        }

    def texts(self) -> dict[str, Callable[[], str]]:
        """What makes each file. The table comes last, so that its links never lead nowhere."""
        table, by = self._table, self._table.columns[DEFAULT_COLUMN]
        texts: dict[str, Callable[[], str]] = {}
        for entry in table.entries:
            texts[f"models/{entry.slug}.html"] = partial(self._model, entry)
            texts[f"scores/{entry.slug}.js"] = partial(self._replicates, entry)
        for card in self._cards.values():
            texts[f"benchmarks/{file_stem(card.name)}.html"] = partial(self._benchmark, card)
        for page in (
            "benchmarks.html",
            "compare.html",
            "submit.html",
            "status.html",
            "submissions.html",
            "missing.html",
        ):
            texts[page] = partial(self._render, page)
        return texts | {
            "circuits.html": partial(self._render, "circuits.html", contests=self._contests),
            "leaderboard.csv": lambda: export.as_csv(table, by),
            "leaderboard.json": lambda: json.dumps(export.records(table, by)),
            "index.html": partial(
                self._render, "index.html", pictures=self._overview, accuracies=self._accuracies
            ),
        }

    def _render(self, template: str, root: str = "", **values: Any) -> str:
        return self._templates.get_template(template).render(root=root, **values)

    def _model(self, entry: Entry) -> str:
        history = [
            (
                version,
                _summaries(
                    {result.benchmark: result.evaluation.score for result in version.results}
                ),
            )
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
            (entry, entry.result(card.name))
            for entry in entries
            if column and column.cells[entry.slug].score
        ]
        return self._render(
            "benchmark.html",
            "../",
            card=card,
            column=column,
            scored=scored,
            groups=list(
                dict.fromkeys(name for _, result in scored if result for name in result.groups)
            ),
            metric=card.default_metric in installed.metrics
            and installed.metrics[card.default_metric].card,
            datasets=[
                installed.datasets[dataset].card
                for dataset in card.datasets
                if dataset in installed.datasets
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
        curves = model_panels(entry, only="layers").values()
        figures = {panel.caption: file_of(panel) for panels in curves for panel in panels}
        model = json.dumps({"scores": scores, "figures": figures})
        return f"heschlScores({json.dumps(entry.slug)}, {model});\n"


def _summaries(scores: Mapping[str, Any]) -> list[Any]:
    return [summary.of(scores) for summary in summaries().values()]
