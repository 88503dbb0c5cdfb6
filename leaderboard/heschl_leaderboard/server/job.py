"""Scoring one approved submission."""

import os
import shutil
import sys
from contextlib import closing

import numpy as np

from heschl import Benchmark, ModelCard, ModelEntry, Result, load_benchmark, progress
from heschl.cli import number
from heschl.scoring import Candidate, Run, Workspace, edition_of, store
from heschl_leaderboard.sandbox import jail
from heschl_leaderboard.sandbox.model import GUEST, SandboxedModel
from heschl_leaderboard.sandbox.watched import Watched
from heschl_leaderboard.server import lookup_test, provisions
from heschl_leaderboard.server.intake import NoSandboxError
from heschl_leaderboard.server.job_log import JobLog
from heschl_leaderboard.server.queue import Submission
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.submissions import bundle


def score_submission(
    submission: Submission, settings: Settings, log: JobLog
) -> tuple[list[Result], list[str]]:
    """Its new results, and all its flags. After a kill, it resumes from its activations.

    One that is on the board already is scored only where it has no present result.
    """
    work = settings.workplace(submission.id)
    if submission.status != "scored":
        shutil.rmtree(settings.results(submission.id), ignore_errors=True)
    held = set(map(_test_of, store.stored_results(settings.results(submission.id))))
    with (
        closing(_start_guest(submission, settings, log)) as guest,
        progress.reporting_to(log.task),
    ):
        model = SandboxedModel(guest, submission.card.as_model_card(), settings.limits)
        # The server's hash of the upload is the model's identity, whatever it says of itself.
        named = ModelCard(name=submission.card.name)
        entry = ModelEntry(named, lambda: model, revision=submission.sha256, identity="upload")
        candidate = Candidate(
            entry,
            submission.reference or "./model",
            device=settings.device,
            workspace=Workspace(work / "home"),
        )
        flags, results = list(submission.flags), []
        for benchmark in map(load_benchmark, settings.benchmarks):
            run = Run(candidate, benchmark, None)
            card = benchmark.card
            edition = card.version, run.measurement.data_fingerprint
            if (card.name, edition, run.measurement.metric.card.version) in held:
                continue
            results.append(result := run.score())
            log.say(f"{card.title}: {number(result.score)} {result.evaluation.reason}")
            if card.ranked and result.score is not None:
                flags += _lookup_flags(candidate, benchmark, result, log)
    return results, flags


def _test_of(result: Result) -> tuple[object, ...]:
    return result.benchmark, edition_of(result), result.metric_card.version


def _lookup_flags(
    candidate: Candidate, benchmark: Benchmark, result: Result, log: JobLog
) -> list[str]:
    drop = lookup_test.drop_on_changed_sounds(candidate, benchmark, result, np.random.default_rng())
    if drop is None:
        return []
    finding = (
        f"On slightly changed sounds, its score on {benchmark.card.name} falls by "
        f"{number(drop.value)}."
    )
    log.say(finding)
    is_large = lookup_test.is_large(drop)
    return [f"{finding} It may be a lookup table, so it is not ranked."] if is_large else []


def _start_guest(submission: Submission, settings: Settings, log: JobLog) -> Watched:
    model, environment = (
        settings.workplace(submission.id) / name for name in ("model", "environment")
    )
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
