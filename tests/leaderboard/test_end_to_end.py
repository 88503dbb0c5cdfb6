import json
import subprocess

import psutil
import pytest
from playwright.sync_api import expect

import heschl
from heschl.cli.formatting import interval, number
from heschl.scoring import store
from heschl_leaderboard.server.database import Database
from heschl_leaderboard.server.queue import Queue
from tests.support.model_files import HEADER, write
from tests.support.server import HESCHL, require_sandbox, wait_for

NETWORK = """
def load():
    network = nn.Sequential(nn.Conv1d(64, 16, 5), nn.ReLU())
    network.load_state_dict(torch.load("weights.pt"))
    card = {"description": "<b>Two</b> layers."}
    return heschl.TorchModel(network, 16_000, preprocess=heschl.audio.log_mel, card=card)
"""
SLOW = """
import time

def level(waves):
    print("heard", len(waves), flush=True)
    time.sleep(0.05)
    return heschl.audio.log_mel(waves, 8)

def load():
    return heschl.FunctionModel(level, 16_000)
"""


@pytest.mark.data("natsound165", "nh2015")
def test_serve_submit_approve_score_and_see_the_row(serve, page, cli):
    import torch

    require_sandbox()
    server = serve("-b", "nh2015-components")
    write("my-net/model.py", NETWORK)
    torch.save(torch.nn.Sequential(torch.nn.Conv1d(64, 16, 5)).state_dict(), "my-net/weights.pt")
    command = [*HESCHL, "submit", "my-net", "--to", server.url, "--token", server.token, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as client:
        try:
            (waiting,) = wait_for(Queue(Database(server.folder)).all)
            assert "my-net" not in server.get("index.html").text
            cli("admin", "approve", waiting.id, "--folder", server.folder)
            status = json.loads(client.communicate(timeout=300)[0])
        finally:
            client.kill()
    assert not store.stored_results()
    local = heschl.score("my-net", "nh2015-components")
    assert status["scores"] == {"nh2015-components": pytest.approx(local.score, abs=1e-6)}
    assert (client.returncode, status["flags"]) == (0, [])
    assert "my-net" in [row["model"] for row in server.get("api/leaderboard").json()]

    page.goto(f"{server.url}/?sort=nh2015-components&q=my-net")
    expect(page.locator("#models .chosen")).to_have_text(number(local.score) + interval(local.ci))
    expect(page.locator("#models th")).to_have_text("my-net 1 attempt")
    page.locator("#models a").click()
    expect(page.locator(".lead")).to_have_text("<b>Two</b> layers.")
    expect(page.locator("#history")).to_contain_text(status["sha256"])


def test_a_form_submission_outlives_its_worker_and_its_server(serve, page, cli):
    require_sandbox()
    server = serve("-b", "simulated-voxels")
    wait_for(lambda: 'id="submission"' in server.get("submit.html").text)
    page.goto(f"{server.url}/submit.html")
    page.get_by_label("Name of the model").fill("<i>slow</i>")
    page.set_input_files("[name=bundle]", write("slow.py", SLOW, HEADER))
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    page.get_by_label("Token").fill(server.token)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("waiting", timeout=60_000)
    submission = page.url.rpartition("=")[2]
    page.goto("data:,")
    cli("admin", "approve", submission, "--folder", server.folder)

    def family_mid_job(start):
        wait_for(
            lambda: "heard" in "".join(server.status(submission)["log"].split("Loading")[start:])
        )
        return server.family()

    def have_died(processes):
        return all(
            not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
            for process in processes
        )

    family = family_mid_job(1)
    family[0].kill()
    wait_for(lambda: have_died(family))
    family = family_mid_job(2)
    server.kill()
    wait_for(lambda: have_died(family))
    server.start()
    status = server.finished(submission)
    assert status["log"].count("Resuming") == 2
    local = heschl.score("slow.py", "simulated-voxels").score
    assert status["scores"] == {"simulated-voxels (simulated data)": pytest.approx(local, abs=1e-6)}
    assert len([*server.folder.glob("submissions/*/results/*/*.json")]) == 1

    page.goto(f"{server.url}/status.html?id={submission}")
    expect(page.locator("#log")).to_contain_text("Resuming")
    page.get_by_text("See its page").click()
    expect(page.locator("h1")).to_have_text("<i>slow</i> 1 attempt")
