"""How a server is set up, and where it keeps things."""

from pathlib import Path

from heschl.contracts import Card
from heschl_leaderboard.submissions.limits import Limits


class Settings(Card):
    """Plain data, which the server hands to its worker."""

    folder: Path
    benchmarks: tuple[str, ...] = ()
    limits: Limits = Limits()
    device: str = "auto"
    why_no_sandbox: str | None = None

    @property
    def site(self) -> Path:
        """A link to the current site, which is moved in one step."""
        return self.folder / "site"

    def upload(self, submission: str) -> Path:
        """The bundle, as it came."""
        return self._of(submission) / "upload"

    def log(self, submission: str) -> Path:
        """What the worker and the model printed."""
        return self._of(submission) / "log.txt"

    def results(self, submission: str) -> Path:
        """A store of its results."""
        return self._of(submission) / "results"

    def rescore_request(self, submission: str) -> Path:
        """A file that asks for the scores that it lacks. It counts how often they were begun."""
        return self._of(submission) / "rescore"

    def workplace(self, submission: str) -> Path:
        """Its unpacked files, environment and activations, until it is finished."""
        return self._of(submission) / "work"

    def _of(self, submission: str) -> Path:
        return self.folder / "submissions" / submission
