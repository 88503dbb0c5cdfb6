"""Starting an approved submission's model, and making sure that it is the one that was meant."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from heschl import HeschlError
from heschl_leaderboard.sandbox import jail
from heschl_leaderboard.sandbox.model import GUEST, SandboxedModel
from heschl_leaderboard.sandbox.watched import Watched
from heschl_leaderboard.server import provisions
from heschl_leaderboard.server.intake import NoSandboxError
from heschl_leaderboard.server.job_log import JobLog
from heschl_leaderboard.server.queue import Submission
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.submissions import bundle
from heschl_leaderboard.submissions.probe import probe_of, require_same_model, require_weights_used


@contextmanager
def loaded(submission: Submission, settings: Settings, log: JobLog) -> Iterator[SandboxedModel]:
    """The model, in a process of its own that ends with the block."""
    work, limits = settings.workplace(submission.id), settings.limits
    whole, bare, environment = (work / name for name in ("model", "bare", "environment"))
    for folder in (whole, bare, environment):
        shutil.rmtree(folder, ignore_errors=True)
    environment.mkdir(parents=True)

    @contextmanager
    def started(folder: Path, relay: Callable[[str], None]) -> Iterator[SandboxedModel]:
        with closing(_guest(submission, folder, environment, settings, relay)) as guest:
            yield SandboxedModel(guest, submission.card, limits)

    weights, without_weights = [], None
    if submission.reference:
        log.say(f"Fetching {submission.reference}")
        sandboxed = settings.why_no_sandbox is None
        provisions.fetch_weights(submission.reference, whole, limits, sandboxed=sandboxed)
    elif settings.why_no_sandbox:
        raise NoSandboxError(settings.why_no_sandbox)
    else:
        upload = settings.upload(submission.id)
        bundle.unpack(upload, whole, limits)
        if pins := provisions.install(bundle.inspect(upload, limits), environment):
            log.say(f"Installed {', '.join(pins)}")
        if weights := bundle.weights_among(bundle.contents(upload, limits)):
            log.say("Checking that the model uses its weights")
            bundle.unpack(upload, bare, limits, without=weights)
            with suppress(HeschlError), started(bare, lambda _printed: None) as model:
                without_weights = probe_of(model)
    log.say("Loading the model")
    with started(whole, log.relay) as model:
        if without_weights or submission.probe:
            probe = probe_of(model)
            require_weights_used(weights, probe, without_weights)
            require_same_model(submission.probe or probe, probe)
        yield model


def _guest(
    submission: Submission,
    model: Path,
    environment: Path,
    settings: Settings,
    relay: Callable[[str], None],
) -> Watched:
    form = "hf:" if submission.reference else ""
    pairs, limits = submission.card.arguments, settings.limits
    if settings.why_no_sandbox:  # safetensors and settings hold no code of the submitter's
        if pairs:
            raise HeschlError("This server has no sandbox, so it takes no arguments.")
        words = [*GUEST, f"{form}{model}", settings.device, str(environment)]
        return Watched([sys.executable, "-P", *words], os.environ, limits, relay)
    python = jail.jailed_python(model, environment, limits, [settings.folder])
    words = [*GUEST, f"{form}{jail.MODEL}", settings.device, jail.REQUIREMENTS, *pairs]
    return Watched([*python, *words], {}, limits, relay)
