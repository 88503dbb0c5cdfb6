"""What the server shows of its submissions: each one's status, and the entries on the board."""

from collections import Counter
from collections.abc import Sequence

from heschl.scoring import store
from heschl_leaderboard.board.rows import Entry, Submitted, Version
from heschl_leaderboard.server.queue import Submission
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.submissions.card import Status, name_key

_MESSAGES = {
    "waiting": "It waits for the maintainer's approval.",
    "queued": "It is approved, and waits its turn.",
    "running": "It is being scored.",
    "scored": "It is scored, and on the leaderboard.",
    "failed": "It failed.",
    "rejected": "The maintainer rejected it.",
}


def status_of(submission: Submission, settings: Settings) -> Status:
    """What its submitter is told."""
    is_scored, log = submission.status == "scored", settings.log(submission.id)
    results = store.stored_results(settings.results(submission.id)) if is_scored else []
    slug = Entry(submission.card.name, "submitted", ()).slug
    return Status(
        id=submission.id,
        name=submission.card.name,
        status=submission.status,
        finished=submission.status in ("scored", "failed", "rejected"),
        message=f"{_MESSAGES[submission.status]} {submission.reason}".strip(),
        attempt=submission.attempt,
        submitted=submission.submitted,
        sha256=submission.sha256,
        scores={result.benchmark_card.title: result.score for result in results},
        flags=list(submission.flags),
        page=f"models/{slug}.html" if is_scored else None,
        log=log.read_text("utf-8", "replace") if log.exists() else "",
    )


def submitted_entries(submissions: Sequence[Submission], settings: Settings) -> list[Entry]:
    """An entry for each name that has been scored. Every attempt counts, whatever became of it."""
    by_name: dict[tuple[str, str], list[Submission]] = {}
    for submission in submissions:
        by_name.setdefault((submission.submitter, name_key(submission.card.name)), []).append(
            submission
        )
    by_submitter = Counter(submission.submitter for submission in submissions)
    entries = []
    for (submitter, _), attempts in by_name.items():
        versions = tuple(
            Version(
                attempt.attempt, attempt.submitted, attempt.sha256, tuple(results), attempt.flags
            )
            for attempt in attempts
            if attempt.status == "scored"
            and (results := store.stored_results(settings.results(attempt.id)))
        )
        if versions:
            record = Submitted(submitter, len(attempts), by_submitter[submitter], versions)
            newest = versions[-1].results
            entries.append(Entry(newest[0].model, "submitted", newest, record))
    return entries
