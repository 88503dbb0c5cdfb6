"""Downloads are checksummed, atomic and retried; with no network the failure is quick and clear."""

import hashlib
import os
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import heschl
from heschl.data import download, fetch
from heschl.data.manifest import DataFile, read_manifest
from heschl.plugins.registry import installed

CONTENT = bytes(range(256)) * 1_000


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's `answers` in turn, and repeats the last."""

    def do_GET(self):
        answer = self.server.answers[min(self.server.requests, len(self.server.answers) - 1)]
        self.server.requests += 1
        if answer == "hang up":
            return
        if isinstance(answer, int):
            self.send_error(answer)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        self.wfile.write({"good": CONTENT, "wrong": CONTENT[::-1], "cut": CONTENT[:999]}[answer])

    def log_message(self, *_):
        pass


@pytest.fixture
def declare(install, monkeypatch):
    """Registers the data set `toy`, whose files are at a port of this machine."""
    monkeypatch.delenv("HESCHL_OFFLINE")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(download, "RETRY_WAITS", (0, 0, 0))

    def at_port(port, paths=("sub/a.bin",)):
        checksum, manifest = hashlib.sha256(CONTENT).hexdigest(), Path("toy.tsv").absolute()
        rows = [f"{path}\t{len(CONTENT)}\t{checksum}\thttp://127.0.0.1:{port}/f" for path in paths]
        manifest.write_text("\n".join(["path\tbytes\tsha256\turl", *rows]))
        card = heschl.DatasetCard(name="toy", description="A toy.", citation="Made for a test.")
        install(heschl_datasets=[heschl.DatasetEntry(card, manifest)])

    return at_port


@pytest.fixture
def server(declare):
    with ThreadingHTTPServer(("127.0.0.1", 0), Scripted) as running:
        running.answers, running.requests = ["good"], 0
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        declare(running.server_port)
        yield running
        running.shutdown()


def files_in(home):
    return [path for path in home.rglob("*") if path.is_file()]


@pytest.mark.parametrize("first", [503, 429, "cut", "hang up", "wrong"])
def test_a_passing_failure_is_retried(server, first):
    server.answers = [first, first, "good"]
    assert fetch("toy")["sub/a.bin"].read_bytes() == CONTENT
    assert server.requests == 3


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [("wrong", "wrong checksum", 4), ("cut", "was cut", 4), (503, "503", 4), (404, "404", 1)],
)
def test_a_lasting_failure_leaves_no_file(server, home, answer, message, requests):
    server.answers = [answer]
    with pytest.raises(heschl.DataUnavailableError, match=f"toy.*{message}"):
        fetch("toy")
    assert (server.requests, files_in(home)) == (requests, [])


def test_files_are_fetched_once_and_again_only_if_damaged(server, declare):
    declare(server.server_port, [f"{number}.bin" for number in range(12)])
    fetch("toy")
    fetch("toy")["3.bin"].write_bytes(b"damaged")
    assert server.requests == 12
    assert fetch("toy")["3.bin"].read_bytes() == CONTENT
    assert server.requests == 13


def test_with_no_network_it_fails_at_once_and_names_the_remedy(declare, monkeypatch):
    monkeypatch.setattr(download.time, "sleep", lambda _: pytest.fail("it waited to retry"))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        declare(closed.getsockname()[1])
        with pytest.raises(heschl.DataUnavailableError, match=r"toy.*reached.*HESCHL_MIRROR"):
            fetch("toy")


def test_a_home_that_cannot_be_written_is_explained(server, home):
    (home / "data").write_text("a file in the way")
    with pytest.raises(heschl.HeschlError, match="Could not write"):
        fetch("toy")


def mirror_with(content, monkeypatch):
    Path("mirror/toy/sub").mkdir(parents=True)
    Path("mirror/toy/sub/a.bin").write_bytes(content)
    monkeypatch.setenv("HESCHL_MIRROR", "mirror")


def test_the_mirror_comes_first(server, monkeypatch):
    mirror_with(CONTENT, monkeypatch)
    assert fetch("toy")["sub/a.bin"].read_bytes() == CONTENT
    assert server.requests == 0


def test_a_wrong_mirror_is_not_used_and_offline_forbids_downloads(server, monkeypatch):
    mirror_with(b"wrong", monkeypatch)
    monkeypatch.setenv("HESCHL_OFFLINE", "1")
    with pytest.raises(heschl.DataUnavailableError, match=r"wrong checksum.*HESCHL_OFFLINE"):
        fetch("toy")
    assert server.requests == 0
    monkeypatch.setenv("HESCHL_OFFLINE", "0")
    assert fetch("toy")["sub/a.bin"].read_bytes() == CONTENT


def test_the_commands_fetch_list_and_take_a_users_copy(server, cli):
    def available():
        return {
            record["name"]: record["available"] for record in cli("data", "list", "--json").records
        }["toy"]

    Path("mine.bin").write_bytes(b"not it")
    assert "wrong checksum" in cli("data", "fetch", "toy", "--from", "mine.bin", status=1).err
    assert not available()
    Path("mine.bin").write_bytes(CONTENT)
    assert "Made for a test." in cli("data", "fetch", "toy", "--from", "mine.bin").out
    assert available()
    assert server.requests == 0
    assert "CC BY-SA 4.0" in cli("data", "list").out


def test_a_manifest_cannot_leave_its_folder(declare):
    declare(1, ["../escape"])
    with pytest.raises(heschl.HeschlError, match="leaves"):
        fetch("toy")


def test_a_manifest_from_a_spreadsheet_reads_the_same():
    rows = [
        "\ufeffMy data",
        "",
        "URL\tPath \tSHA256\tBytes\tnote",
        "\t\t",
        f"u\ta.wav\t{'AB' * 32}\t3",
    ]
    Path("m.tsv").write_text("\r\n".join(rows), "utf-8")
    assert read_manifest(Path("m.tsv")) == [DataFile("a.wav", 3, "ab" * 32, "u")]
    Path("m.tsv").write_text("path,bytes,sha256,url")
    with pytest.raises(heschl.HeschlError, match="tab-separated"):
        read_manifest(Path("m.tsv"))


def test_every_shipped_file_is_pinned_but_for_those_with_no_published_sha256():
    unpinned = {
        entry.card.name
        for entry in installed().datasets
        for file in read_manifest(entry.manifest)
        if not (file.sha256 and re.match(r"https://.*/[0-9a-f]{40}/", file.url))
    }
    assert unpinned == {"nh2015-archive", "kell2018-weights"}  # the second is checked by git ids


def test_a_download_follows_the_umask(server):
    before = os.umask(0o027)
    try:
        (path,) = fetch("toy").values()
    finally:
        os.umask(before)
    assert path.stat().st_mode & 0o777 == 0o640
