"""Scoring one approved submission."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from heschl import home, progress
from heschl.candidate import Candidate
from heschl.cards import ModelCard
from heschl.cli.figures import number
from heschl.loading import load_benchmark
from heschl.plugins import ModelEntry
from heschl.scorer import Run
from heschl_leaderboard.published import keep_for_site
from heschl_leaderboard.sandbox import jail
from heschl_leaderboard.sandbox.model import GUEST, SandboxedModel
from heschl_leaderboard.sandbox.watched import Watched
from heschl_leaderboard.server import lookup_test, provisions
from heschl_leaderboard.server.intake import NoSandboxError
from heschl_leaderboard.server.job_log import JobLog
from heschl_leaderboard.server.queue import Submission
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.submissions import bundle


def score_submission(submission: Submission, settings: Settings, log: JobLog) -> list[str]:
    """Store its results, and give its flags. After a kill, it resumes from its activations."""
    work = settings.workplace(submission.id)
    shutil.rmtree(settings.results(submission.id), ignore_errors=True)
    with (
        closing(_start_guest(submission, settings, log)) as guest,
        _own_home(work / "home"),
        progress.reporting_to(log.task),
    ):
        model = SandboxedModel(guest, submission.card.as_model_card(), settings.limits)
        candidate = _Submitted(submission, model, settings.device)
        flags = []
        for benchmark in map(load_benchmark, settings.benchmarks):
            result = Run(candidate, benchmark, None).score()
            keep_for_site(result, settings.results(submission.id))
            log.say(f"{benchmark.card.title}: {number(result.score)} {result.evaluation.reason}")
            if not benchmark.card.ranked or result.score is None:
                continue
            drop = lookup_test.drop_on_changed_sounds(
                candidate, benchmark, result, np.random.default_rng()
            )
            if drop is None:
                continue
            finding = (
                f"On slightly changed sounds, its score on {benchmark.card.name} falls by "
                f"{number(drop.value)}."
            )
            log.say(finding)
            if lookup_test.is_large(drop):
                flags.append(f"{finding} It may be a lookup table, so it is not ranked.")
    return flags


class _Submitted(Candidate):
    """A model whose identity is the server's hash of the upload, whatever it says of itself."""

    def __init__(self, submission: Submission, model: SandboxedModel, device: str) -> None:
        entry = ModelEntry(ModelCard(name=submission.card.name), lambda: model)
        super().__init__(entry, submission.reference or "./model", device=device)
        self.fingerprint = submission.sha256


def _start_guest(submission: Submission, settings: Settings, log: JobLog) -> Watched:
    model, environment = (settings.workplace(submission.id) / at for at in ("model", "environment"))
    for folder in (model, environment):
        shutil.rmtree(folder, ignore_errors=True)
    environment.mkdir(parents=True)
    limits, sandboxed = settings.limits, settings.why_no_sandbox is None
    if submission.reference:
        log.say(f"Fetching {submission.reference}")
        provisions.fetch_weights(submission.reference, model, limits, sandboxed=sandboxed)
    elif settings.why_no_sandbox:
        raise NoSandboxError(settings.why_no_sandbox)
    else:
        upload = settings.upload(submission.id)
        bundle.unpack(upload, model, limits)
        if pins := provisions.install(bundle.inspect(upload, limits), environment):
            log.say(f"Installed {', '.join(pins)}")
    log.say("Loading the model")
    form = "hf:" if submission.reference else ""
    if not sandboxed:  # safetensors and settings hold no code of the submitter's
        arguments = [*GUEST, f"{form}{model}", settings.device, str(environment)]
        return Watched([sys.executable, "-P", *arguments], os.environ, limits, log.relay)
    python = jail.jailed_python(model, environment, limits, [settings.folder])
    arguments = [*GUEST, f"{form}{jail.MODEL}", settings.device, jail.REQUIREMENTS]
    return Watched([*python, *arguments], {}, limits, log.relay)


@contextmanager
def _own_home(folder: Path) -> Iterator[None]:
    """Keep a job's cache and results apart from the maintainer's, and share only the data."""
    data, before = home.data_folder(), os.environ.get("HESCHL_HOME", "")
    for path in (data, folder):
        path.mkdir(parents=True, exist_ok=True)
    (folder / "data").unlink(missing_ok=True)
    (folder / "data").symlink_to(data)
    os.environ["HESCHL_HOME"] = str(folder)
    try:
        yield
    finally:
        os.environ["HESCHL_HOME"] = before
