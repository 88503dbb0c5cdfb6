"""Putting a new site in place of the old in one step, so that no reader sees half of one."""

import secrets
import shutil
from collections.abc import Sequence

from heschl_leaderboard.published import board_entries
from heschl_leaderboard.server.queue import Submission
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.server.standing import submitted_entries
from heschl_leaderboard.site.build import build_site


def republish(submissions: Sequence[Submission], settings: Settings) -> None:
    """The site before stays until the next time, since a reader may be halfway through a file."""
    editions, previous = settings.folder / "editions", settings.site.resolve()
    for outdated in {*editions.resolve().glob("*")} - {previous}:
        shutil.rmtree(outdated)
    fresh = editions / secrets.token_hex(8)
    entries = [*board_entries(with_local=False), *submitted_entries(submissions, settings)]
    build_site(entries, fresh, previous=previous, limits=settings.limits)
    link = settings.site.with_suffix(".next")
    link.unlink(missing_ok=True)
    link.symlink_to(fresh.relative_to(settings.folder))
    link.replace(settings.site)
