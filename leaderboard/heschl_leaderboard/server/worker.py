"""The worker: it scores the queue, one submission at a time, and republishes the site."""

import os
import shutil
import signal
import sys
import threading
import time
from dataclasses import replace

from filelock import FileLock

from heschl import HeschlError, Result
from heschl.errors import blame
from heschl.io import write_atomically
from heschl_leaderboard.published import keep_for_site
from heschl_leaderboard.server.database import Database
from heschl_leaderboard.server.job import score_submission
from heschl_leaderboard.server.job_log import JobLog, printable
from heschl_leaderboard.server.publishing import republish
from heschl_leaderboard.server.queue import MOST_STARTS, Queue, Submission
from heschl_leaderboard.server.settings import Settings

_IDLE_SECONDS = 0.5
_LONGEST_REASON = 2000


def _give_up_after_crashes(starts: int) -> None:
    if starts > MOST_STARTS:
        raise HeschlError(f"The worker went down {MOST_STARTS} times while scoring it.")


class Worker:
    """Only one may work on a folder at a time."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._queue = Queue(Database(settings.folder))
        self._published: object = None

    def step(self) -> bool:
        """Bring the site up to date, and run the next job. Says whether there was one."""
        self._publish(self._queue.all())
        job = self._queue.start_next()
        if job:
            self._run(job)
        elif job := next(filter(self._awaits_rescoring, self._queue.all()), None):
            self._rescore(job)
        if job:
            shutil.rmtree(self._settings.workplace(job.id), ignore_errors=True)
        return job is not None

    def _run(self, job: Submission) -> None:
        log = JobLog(self._settings.log(job.id))
        if job.starts > 1:
            log.say("The worker was interrupted. Resuming.")
        try:
            _give_up_after_crashes(job.starts)
            with blame("Scoring failed"):
                results, flags = score_submission(job, self._settings, log)
                self._keep(job, results)
                # The site comes first: "scored" then means "on the board", and a result that
                # can't be drawn fails alone.
                scored = replace(job, status="scored", flags=tuple(flags))
                self._publish([scored if own == job else own for own in self._queue.all()])
        except HeschlError as error:
            reason = printable(str(error))[:_LONGEST_REASON]
            log.end_relay()
            log.say(f"Failed: {reason}")
            self._queue.finish(job.id, "failed", reason)
        else:
            log.end_relay()
            self._queue.finish(job.id, "scored", flags=flags)

    def _awaits_rescoring(self, submission: Submission) -> bool:
        return (
            submission.status == "scored" and self._settings.rescore_request(submission.id).exists()
        )

    def _rescore(self, job: Submission) -> None:
        """It stays on the board meanwhile, and keeps what it had if this fails."""
        log, request = JobLog(self._settings.log(job.id)), self._settings.rescore_request(job.id)
        starts = int(request.read_text() or 0) + 1
        write_atomically(request, str(starts).encode())
        log.say("Scoring it on the benchmarks that it lacks.")
        try:
            _give_up_after_crashes(starts)
            with blame("Scoring failed"):
                results, flags = score_submission(job, self._settings, log)
                self._queue.set_flags(job.id, flags)  # first, so that no score shows unflagged
                self._keep(job, results)
        except HeschlError as error:
            log.end_relay()
            log.say(f"Failed: {printable(str(error))[:_LONGEST_REASON]}")
        else:
            log.end_relay()
        self._published = None
        self._publish(self._queue.all())
        request.unlink()

    def _keep(self, job: Submission, results: list[Result]) -> None:
        for result in results:
            keep_for_site(result, self._settings.results(job.id))

    def _publish(self, submissions: list[Submission]) -> None:
        on_board = {
            submission.submitter for submission in submissions if submission.status == "scored"
        }
        shown = [
            (submission.id, submission.status == "scored")
            for submission in submissions
            if submission.submitter in on_board
        ]
        if shown != self._published:
            republish(submissions, self._settings)
            self._published = shown


def _exit_with_the_server() -> None:
    """The server holds the other end of stdin, which closes however it dies."""
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    given = Settings.model_validate_json(sys.argv[1])
    with FileLock(given.folder / "worker.lock"):
        worker = Worker(given)
        while True:
            if not worker.step():
                time.sleep(_IDLE_SECONDS)
