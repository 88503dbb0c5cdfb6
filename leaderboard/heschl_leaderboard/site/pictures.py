"""The figures of the site's pages, from the installed plugins, and the files that they go in."""

from collections.abc import Sequence
from functools import cache

from heschl import Result
from heschl.fingerprints import digest, digest_source, library_versions
from heschl.plugins import registry
from heschl_analyses.plots.panels import Panel
from heschl_analyses.plots.registered import panels_for
from heschl_leaderboard.board.rows import Entry, by_default_metric


def file_of(panel: Panel) -> str:
    """Its path in the site, which names its content."""
    return f"figures/{digest(panel.caption, panel.shows, _drawing_code())}.svg"


def model_panels(entry: Entry, only: str | None = None) -> dict[str, list[Panel]]:
    """By heading, those of a model's page. Each depends on that model's own results alone."""
    sections: dict[str, dict[str, Panel]] = {}
    for figure in registry.installed().figures:
        for result in (
            filter(by_default_metric, entry.results) if only in (None, figure.name) else ()
        ):
            for panel in panels_for(figure, [result]):
                own = sections.setdefault(figure.heading, {})
                own.pop(file_of(panel), None)  # a key that several figures share comes last
                own[file_of(panel)] = panel
    return {heading: list(panels.values()) for heading, panels in sections.items()}


def contest_panels(results: Sequence[Result]) -> list[Panel]:
    """Those of all the circuits that were fitted to the same data."""
    return [
        panel for figure in registry.installed().figures for panel in panels_for(figure, results)
    ]


@cache
def _drawing_code() -> str:
    return digest(digest_source(__name__), library_versions(["matplotlib", "nilearn"]))
