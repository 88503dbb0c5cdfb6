import hashlib
import http.client
import io
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from heschl_leaderboard.server.database import Database
from heschl_leaderboard.server.intake import Intake
from heschl_leaderboard.server.queue import Queue
from heschl_leaderboard.server.settings import Settings
from heschl_leaderboard.submissions.limits import size_text
from tests.support.model_files import STAGED, write
from tests.support.server import require_sandbox, zipped

PINNED = "hf:org/name@" + "a" * 40


def refusal(response, code):
    assert response.status_code == code, response.text
    return response.json()["detail"]


def answer_to_headers_alone(server, token, size):
    with closing(
        http.client.HTTPConnection(server.url.removeprefix("http://"), timeout=30)
    ) as link:
        headers = {"Authorization": f"Bearer {token}", "Content-Length": str(size)}
        link.request("POST", "/api/submissions", headers=headers)
        return link.getresponse().status


def test_what_the_server_refuses(serve, cli):
    require_sandbox()
    server = serve("--upload-gb", "0.001", "--unpacked-gb", "0.002", "--submissions-a-day", "3")
    folder = ("--folder", server.folder)
    other = cli("admin", "token", "another lab", *folder).out.strip()
    assert other.encode() not in (server.folder / "heschl.sqlite").read_bytes()

    first = server.post("Net").json()
    assert first["sha256"] == hashlib.sha256(b"load = None").hexdigest()
    assert (first["status"], server.post("Net").json()["id"]) == ("waiting", first["id"])
    assert "another submitter" in refusal(server.post("net ", token=other), 409)
    assert "Heschl's own" in refusal(server.post("MEL"), 409)
    assert "no field 'score'" in refusal(server.post("a", score="1"), 400)
    assert "Name of the model: it is empty" in refusal(server.post(" "), 400)
    assert "Description: it has 2,001" in refusal(server.post("a", description="a" * 2001), 400)
    assert "Arguments: write each as" in refusal(server.post("a", arguments="best.pt"), 400)
    assert "no file best.pt" in refusal(server.post("a", arguments="file=best.pt"), 400)
    assert "control characters" in refusal(server.post("a\x1b[2J"), 400)
    assert "Did you mean timbre" in refusal(server.post("a", trained_on="timber"), 400)
    assert "not pinned" in refusal(server.post("a", None, reference="hf:org/name@main"), 400)
    assert "Give one model" in refusal(server.post("a", reference=PINNED), 400)
    assert "neither" in refusal(server.post("a", file="model.tar"), 400)
    assert "leads out" in refusal(server.post("a", zipped({"../model.py": ""}), "a.zip"), 400)
    assert "unpacks to" in refusal(server.post("a", zipped({"model.py": bytes(3 * 10**6)})), 413)
    assert "limit of 1 MB" in refusal(server.post("a", bytes(1_100_000)), 413)
    assert answer_to_headers_alone(server, server.token, 10**10) == 413
    assert answer_to_headers_alone(server, "wrong", 10**5) == 401
    assert [path.name for path in (server.folder / "submissions").iterdir()] == [first["id"]]

    write("two/net.py", "from sibling import load")
    write("two/sibling.py", STAGED)
    failed = cli("submit", "two/net.py", "--to", server.url, "--token", other, status=1).err
    assert "No module named 'sibling'" in failed
    assert "nothing was sent" in failed

    cli("admin", "reject", first["id"], "--reason", "It is empty.", *folder)
    assert "It is empty." in server.status(first["id"])["message"]
    assert "already rejected" in cli("admin", "approve", first["id"], *folder, status=1).err
    assert "another submitter" in refusal(server.post("Net", token=other), 409)
    theirs = server.post("Theirs", token=other).json()["id"]
    assert "in use by another" in cli("serve", "--port", "0", *folder, status=1).err
    assert [server.post("Net", code).json()["attempt"] for code in (b"1", b"2")] == [2, 3]
    assert "24 hours" in refusal(server.post("more"), 429)
    assert answer_to_headers_alone(server, server.token, 10**5) == 429
    statuses = cli(
        "submissions", "--to", server.url, "--token", f"“{server.token}”", "--json"
    ).records
    assert [(status["attempt"], status["status"]) for status in statuses] == [
        (3, "waiting"),
        (2, "waiting"),
        (1, "rejected"),
    ]
    assert (
        f"status.html?id={theirs}" in cli("submissions", "--to", server.url, "--token", other).out
    )
    assert "token" in refusal(server.get("api/submissions"), 401)
    assert "no such submission" in refusal(server.get("api/submissions/none"), 404)
    cli("admin", "token", "another lab", "--revoke", *folder)
    assert "revoked" in refusal(server.post("a", token=other), 401)
    assert "bundle" in server.get("api/openapi.json").text
    assert server.get("heschl.sqlite").status_code == 404


@pytest.mark.verify
def test_fifty_at_once_and_a_kill_lose_none(serve, cli):
    require_sandbox()
    server = serve()
    with ThreadPoolExecutor(50) as pool:
        sent = list(
            pool.map(
                lambda number: server.post(f"net{number % 10}", b"#%d" % number).json(), range(50)
            )
        )
    server.kill()
    records = cli("admin", "list", "--json", "--folder", server.folder).records
    assert {record["id"]: Path(record["model"]).read_bytes() for record in records} == {
        status["id"]: b"#%d" % number for number, status in enumerate(sent)
    }
    assert sorted(status["attempt"] for status in sent if status["name"] == "net3") == [
        1,
        2,
        3,
        4,
        5,
    ]


def test_with_no_sandbox_uploaded_code_is_refused(serve):
    server = serve(environment={**os.environ, "PATH": ""})
    assert "bwrap is not installed" in refusal(server.post("net"), 503)
    assert server.post("net", None, reference=PINNED).json()["status"] == "waiting"


def test_a_token_never_travels_in_the_clear(cli):
    refused = cli("submit", "net.py", "--to", "http://heschl.invalid", "--token", "x", status=1)
    assert "https://" in refused.err


def test_the_maintainer_reads_a_submission_before_approving_it(cli):
    settings = Settings(folder=Path("server"))
    files = {"net/model.py": "print('\x1b[2J')\nimport os", "net/best.pt": bytes(2000)}
    upload = ("net.zip", io.BytesIO(content := zipped(files)))
    card = {"name": "net", "description": "Two layers.", "arguments": ["checkpoint=best.pt"]}
    sent = Intake(settings, Queue(Database(settings.folder))).accept("a lab", card, upload)
    listed = cli("admin", "list", "--folder", "server").out
    phrases = (
        f"Attempt 1 by a lab, {sent.submitted:%Y-%m-%d}",
        size_text(len(content)),
        "Two layers.",
    )
    assert all(words in listed for words in (*phrases, "checkpoint=best.pt"))
    shown = cli("admin", "show", sent.id, "--folder", "server").out
    assert all(words in shown for words in ("best.pt", "2 kB", "import os"))
    assert "\x1b" not in shown
    cli("admin", "show", sent.id, "--out", "copy", "--folder", "server")
    assert Path("copy/best.pt").read_bytes() == bytes(2000)


@pytest.mark.parametrize("command", [["list"], ["token", "a lab"], ["approve", "x"], ["rescore"]])
def test_a_mistyped_folder_makes_no_database(cli, command):
    assert "holds no server's database" in cli("admin", *command, "--folder", "sever", status=1).err
    assert not Path("sever").exists()
