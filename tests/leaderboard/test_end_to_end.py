import json
import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect

import heschl
from heschl.cli.formatting import interval, number
from heschl.plugins import registry
from heschl.scoring import store
from heschl_leaderboard.server.database import Database
from heschl_leaderboard.server.queue import Queue
from tests.support.model_files import HEADER, write
from tests.support.server import (
    HESCHL,
    require_sandbox,
    template_with_weights,
    wait_for,
    wheel,
    zipped,
)

WITH_HELPER = """
import helper

def load(gain: float):
    card = {"name": "Net", "description": "<b>Eight</b> bands."}
    level = lambda waves: gain * heschl.audio.log_mel(waves, helper.BANDS)
    return heschl.FunctionModel(level, 16_000, card=card)
"""
HANGS = """
import time
print("hanging", flush=True)
time.sleep(600)
"""
SLOW = """
import time
from pathlib import Path

heard = []

def level(waves):
    heard.extend(waves)
    if len(heard) > 30:  # partway through the job, it waits for the test
        print("waiting", flush=True)
        while not Path(__file__).with_name("go").exists():
            time.sleep(0.05)
    return heschl.audio.log_mel(waves, 8)

def load():
    return heschl.FunctionModel(level, 16_000)
"""


def have_died(processes):
    return all(
        not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        for process in processes
    )


@pytest.mark.data("natsound165", "nh2015")
def test_serve_submit_approve_score_and_see_the_row(serve, page, cli):
    require_sandbox()
    server = serve("-b", "nh2015-components")
    template_with_weights(cli)
    arguments = ["--arg", "checkpoint=my-net/best.pt", "--arg", "channels=4"]
    command = [
        *HESCHL,
        "submit",
        "my-net",
        *arguments,
        "--to",
        server.url,
        "--token",
        server.token,
        "--json",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        try:
            (waiting,) = wait_for(Queue(Database(server.folder)).all)
            assert "my-net" not in server.get("index.html").text
            cli("admin", "approve", waiting.id, "--folder", server.folder)
            status = json.loads(client.communicate(timeout=300)[0])
        finally:
            client.kill()
    assert not store.stored_results()
    cli("score", "my-net", *arguments, "-b", "nh2015-components")
    (local,) = store.stored_results()
    assert status["scores"] == {"nh2015-components": pytest.approx(local.score, abs=1e-6)}
    assert (client.returncode, status["flags"]) == (0, [])
    assert "my-net" in [row["model"] for row in server.get("api/leaderboard").json()]

    page.goto(f"{server.url}/?sort=nh2015-components&q=my-net")
    expect(page.locator("#models .chosen")).to_have_text(number(local.score) + interval(local.ci))
    expect(page.locator("#models th")).to_have_text("my-net 1 attempt")
    page.locator("#models th a").click()
    expect(page.locator(".lead")).to_have_text(local.model_card.description)
    expect(page.locator("#history")).to_contain_text(status["sha256"])


@pytest.mark.verify
def test_a_form_submission_outlives_its_worker_and_its_server(serve, page, cli):
    require_sandbox()
    server = serve("-b", "simulated-voxels")
    page.goto(f"{server.url}/submit.html")
    page.get_by_label("Name of the model").fill("<i>slow</i>")
    page.set_input_files("[name=bundle]", write("slow.py", SLOW, HEADER))
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("waiting")
    submission = page.url.rpartition("=")[2]
    page.goto("data:,")
    cli("admin", "approve", submission, "--folder", server.folder)

    def family_mid_job(start):
        wait_for(
            lambda: "waiting" in "".join(server.status(submission)["log"].split("Loading")[start:])
        )
        return server.family()

    family = family_mid_job(1)
    family[0].kill()
    wait_for(lambda: have_died(family))
    family = family_mid_job(2)
    server.kill()
    wait_for(lambda: have_died(family))
    server.start()
    family_mid_job(3)
    for folder in (server.folder / "submissions" / submission / "work" / "model", Path()):
        (folder / "go").touch()
    status = server.finished(submission)
    assert status["log"].count("Resuming") == 2
    local = heschl.score("slow.py", "simulated-voxels").score
    assert status["scores"] == {"simulated-voxels (simulated data)": pytest.approx(local, abs=1e-6)}
    assert len([*server.folder.glob("submissions/*/results/*/*.json")]) == 1

    page.goto(f"{server.url}/status.html?id={submission}")
    expect(page.locator("#log")).to_contain_text("Resuming")
    page.get_by_text("See its page").click()
    expect(page.locator("h1")).to_have_text("<i>slow</i> 1 attempt")


def test_a_zip_with_requirements_goes_through_the_form_and_a_rejection_acts_at_once(
    serve, page, cli, tmp_path
):
    require_sandbox()
    wheel("helper", "1", "BANDS = 8")
    wheels = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    server = serve("-b", "simulated-voxels", environment=os.environ | wheels)
    folder = ("--folder", server.folder)
    files = {"net/model.py": HEADER + WITH_HELPER, "net/requirements.txt": "helper", "README": ""}
    Path("net.zip").write_bytes(zipped(files))

    page.goto(f"{server.url}/submit.html")
    page.get_by_label("Token").fill(f" “{server.token}” ")
    page.get_by_label("Citation").fill("Un\xadpublished")
    page.get_by_label("Arguments").fill("gain\n")
    page.set_input_files("[name=bundle]", "net.zip")
    page.route("**/api/submissions", lambda route: route.abort("aborted"), times=1)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("Arguments: write each as NAME=VALUE")
    expect(page.locator("#upload")).to_contain_text("Sent")
    assert page.locator("progress").evaluate("bar => bar.value") == 1
    page.get_by_label("Arguments").fill('--arg gain="2"\n')
    page.get_by_role("button", name="Submit").click()
    expect(page.locator("#status")).to_have_text("waiting")
    submission = page.url.rpartition("=")[2]
    cli("admin", "approve", submission, *folder)
    assert "Installed helper==1\n" in server.finished(submission)["log"]
    assert find_spec("helper") is None

    page.goto(f"{server.url}/status.html")  # the address is lost, and the token finds it again
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Net", exact=True).click()
    expect(page.locator("#status")).to_have_text("scored")
    page.go_back()
    page.get_by_role("link", name="Net", exact=True).click()
    write("helper.py", "BANDS = 8")
    local = heschl.score(
        heschl.load_model(write("net.py", WITH_HELPER), gain=2), "simulated-voxels"
    )
    expect(page.locator("#scores td")).to_have_text(number(local.score) + interval(local.ci))
    page.get_by_text("See its page").click()
    expect(page.locator(".lead")).to_have_text("<b>Eight</b> bands.")
    expect(page.locator(".facts").first).to_contain_text("Unpublished")

    hanging = server.post("hangs", HANGS.encode()).json()["id"]
    cli("admin", "approve", hanging, *folder)
    wait_for(lambda: "hanging" in server.status(hanging)["log"])
    family = server.family()
    cli("admin", "reject", submission, *folder)
    wait_for(lambda: "Net" not in [row["model"] for row in server.get("api/leaderboard").json()])
    assert server.status(hanging)["status"] == "running"
    assert page.reload().status == 404
    expect(page.locator("h1")).to_have_text("There is no such page")
    page.get_by_role("link", name="the leaderboard").click()
    expect(page.locator("#board")).to_be_visible()

    cli("admin", "reject", hanging, "--reason", "It hangs.", *folder)
    wait_for(lambda: have_died(family))
    page.goto(f"{server.url}/status.html?id={submission}")
    expect(page.locator("#status")).to_have_text("rejected")
    cli("admin", "restore", submission, *folder)
    expect(page.locator("#status")).to_have_text("scored")
    wait_for(lambda: "Net" in [row["model"] for row in server.get("api/leaderboard").json()])
    page.goto(f"{server.url}/status.html?id={hanging}")
    expect(page.locator("#message")).to_have_text("The maintainer rejected it. It hangs.")
    expect(page.locator("#log")).to_contain_text("Stopped by the maintainer")

    flagged = server.status(submission) | {"flags": ["<b>A flag.</b>"]}
    page.route("**/api/submissions/*", lambda route: route.fulfill(json=flagged))
    page.reload()
    expect(page.locator("#flags")).to_have_text("<b>A flag.</b>")


@pytest.mark.verify
@pytest.mark.pretrained("wav2vec2-base")
def test_a_pinned_name_goes_from_the_command_to_its_score(serve, cli):
    require_sandbox()
    server = serve("-b", "simulated-voxels")
    reference = "hf:" + registry.installed().models["wav2vec2-base"].revision
    options = ("--to", server.url, "--token", server.token, "--no-follow", "--json")
    (sent,) = cli("submit", reference, *options).records
    cli("admin", "approve", sent["id"], "--folder", server.folder)
    status, local = server.finished(sent["id"]), heschl.score(reference, "simulated-voxels")
    assert list(status["scores"].values()) == [pytest.approx(local.score, abs=1e-4)], status["log"]
    assert "facebook/wav2vec2-base-960h" in server.get(status["page"]).text
