"""A figure that is planned first, and drawn only if the site does not have it yet."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from heschl.fingerprints.digests import digest, library_versions
from heschl.fingerprints.source import digest_source
from heschl_analyses.plots import style

PANEL_INCHES = (4.0, 3.0)


@dataclass(frozen=True)
class Picture:
    """A figure with its caption."""

    caption: str
    shows: object
    """Plain data that changes whenever the figure would."""
    draw: Callable[[], Figure]

    @property
    def file(self) -> str:
        """Its path in the site, which names its content."""
        return f"figures/{digest(self.caption, self.shows, _drawing_code())}.svg"


def panel(
    plot: Callable[[Axes], object], inches: tuple[float, float] = PANEL_INCHES
) -> Callable[[], Figure]:
    """One plot alone, small enough for a phone. The page gives its title."""

    @style.styled()
    def draw() -> Figure:
        figure = Figure(inches, layout="constrained")
        ax = figure.add_subplot()
        plot(ax)
        ax.set_title("")
        if legend := ax.get_legend():
            legend.remove()
        handles, labels = ax.get_legend_handles_labels()
        if len(labels) > 1:
            columns = 3 if max(map(len, labels)) < 12 else 2
            short = [label if len(label) < 26 else f"{label[:24]}…" for label in labels]
            figure.legend(handles, short, loc="outside lower center", ncols=columns, fontsize=8)
        return figure

    return draw


@cache
def _drawing_code() -> str:
    versions = library_versions(["matplotlib", "nilearn"])
    return digest(digest_source("heschl_leaderboard.site.build"), versions)
