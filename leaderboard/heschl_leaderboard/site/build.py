"""Writing the site into a folder."""

from collections.abc import Sequence
from pathlib import Path

from heschl import progress
from heschl.errors import blame
from heschl_leaderboard.board.rows import Entry
from heschl_leaderboard.site.folder import SiteFolder
from heschl_leaderboard.site.pages import Pages
from heschl_leaderboard.site.svg import themed_svg
from heschl_leaderboard.submissions.limits import Limits

_STATIC = Path(__file__).parent / "static"


def build_site(
    entries: Sequence[Entry],
    folder: Path,
    *,
    previous: Path | None = None,
    limits: Limits | None = None,
) -> list[str]:
    """Write the site, and give the files of the figures that had to be drawn.

    A figure is drawn only if neither the folder nor the `previous` site has it. With `limits`,
    the site is a server's, and has the form for submissions.
    """
    pages = Pages(entries, limits)
    pictures, texts = pages.pictures(), pages.texts()
    static = {f"static/{path.name}": path for path in _STATIC.iterdir()}
    site = SiteFolder(folder, [*pictures, *texts, *static])
    if previous:
        for file in pictures:
            site.adopt(file, previous)
    missing = [file for file in pictures if not site.has(file)]
    for file in progress.track(missing, "Drawing figures") if missing else ():
        with blame(f"Drawing {pictures[file].caption!r} failed"):
            site.write(file, themed_svg(pictures[file].draw()))
    for file, path in static.items():
        site.write(file, path.read_bytes())
    for file, text in texts.items():
        site.write(file, text().encode())
    site.drop_outdated()
    return missing
