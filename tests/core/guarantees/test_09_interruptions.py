"""A kill, a full disk or two runs at once corrupt nothing, and one failure stops no other pair."""

import errno
import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import heschl
from heschl.errors import HeschlWarning
from tests.support.model_files import sounds_heard, write, write_counting
from tests.support.studies import loudness_table, toml
from tests.support.synthetic import Loudness, loudness_entry

# Runs the command, and dies halfway through writing its nth file with the given content.
KILLED = """
import os, pathlib, signal, sys
from heschl.cli.main import main

write, marker, left = pathlib.Path.write_bytes, sys.argv[1].encode(), int(sys.argv[2])

def write_or_die(path, content):
    global left
    left -= marker in bytes(content[:200])
    if not left:
        write(path, content[: len(content) // 2])
        os.kill(os.getpid(), signal.SIGKILL)
    return write(path, content)

pathlib.Path.write_bytes = write_or_die
main(sys.argv[3:])
"""
COMMAND = ["score", "m.py", "-b", "simulated-voxels", "--json"]


def undisturbed_score(monkeypatch):
    monkeypatch.setenv("HESCHL_HOME", "another-home")
    return heschl.score("m.py", "simulated-voxels").score


@pytest.mark.parametrize(("marker", "nth"), [("output", 100), ("HDF", 1), ("format_version", 1)])
def test_the_run_after_a_kill_resumes(cli, monkeypatch, marker, nth):
    write_counting("m.py")
    killed = subprocess.run([sys.executable, "-c", KILLED, marker, str(nth), *COMMAND])
    assert killed.returncode == -signal.SIGKILL
    assert heschl.results().empty
    Path("heard.log").unlink()
    finished = cli(*COMMAND)
    assert sounds_heard(samples=16_000) < 100
    assert "Warning" not in finished.err
    assert finished.records[0]["score"] == pytest.approx(undisturbed_score(monkeypatch), abs=1e-5)


@pytest.mark.parametrize("room", [5, 49, 50])
def test_a_full_disk_is_reported_and_leaves_nothing_partial(home, monkeypatch, room):
    write_bytes, written = Path.write_bytes, []

    def filling(path, content):
        written.append(write_bytes(path, content[: None if len(written) < room else 10]))
        if len(written) > room:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", filling)
        with pytest.raises(heschl.HeschlError, match=r"No space left.*cache clear"):
            heschl.score("mel", Loudness())
    assert not list(home.rglob("*.partial"))
    assert heschl.results().empty
    assert heschl.score("mel", Loudness()).score > 0.5


def test_two_runs_at_once_agree(monkeypatch):
    write_counting("m.py")
    command = [sys.executable, "-m", "heschl", *COMMAND]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    scores = [json.loads(run.communicate()[0])["score"] for run in runs]
    assert len(heschl.results()) == 1
    assert heschl.score("m.py", "simulated-voxels").detail.sizes["target"] == 180
    assert scores == pytest.approx([undisturbed_score(monkeypatch)] * 2, abs=1e-5)


def test_damaged_files_are_computed_again(home):
    first = heschl.score(write_counting("m.py"), Loudness())
    for path in [*home.glob("cache/**/mean/*"), *home.glob("results/*/*.json")]:
        path.write_bytes(path.read_bytes()[:-3])
    with pytest.warns(HeschlWarning, match="not a whole result"):
        assert heschl.score("m.py", Loudness()).score == first.score
    assert sounds_heard() == 48


def test_activations_that_a_power_cut_zeroed_are_computed_again(home):
    sounds = Loudness().stimuli()
    first = heschl.activations(write_counting("m.py"), sounds)
    for path in home.glob("cache/**/mean/*"):
        path.write_bytes(path.read_bytes()[:-8] + bytes(8))
    for layer, values in heschl.activations("m.py", sounds).items():
        assert values.equals(first[layer])


def test_a_model_that_cannot_be_imported_does_not_stop_anothers_arguments(cli, install):
    install(heschl_benchmarks=[loudness_entry()])
    files = write("broken.py", "def load(:"), write_counting("m.py")
    finished = cli("score", *files, "--arg", "offset=1", "-b", "loudness", "--json", status=1)
    assert [record["model"] for record in finished.records] == ["m[offset=1]"]


def test_one_failing_pair_does_not_stop_the_others(cli, install):
    install(heschl_benchmarks=[loudness_entry()])
    write("broken.py", "def load(): raise KeyError('weights')")
    benchmarks = ["-b", "nh2015-components", "-b", "loudness"]
    finished = cli("score", "broken.py", "mel", *benchmarks, "--json", status=1)
    assert [(record["model"], record["benchmark"]) for record in finished.records] == [
        ("mel", "loudness")
    ]
    assert finished.err.count("failed to load") == 1
    assert "3 of 4 failed" in finished.err


@pytest.mark.parametrize("damage", [lambda old: old[: len(old) // 2], lambda old: old[::-1]])
def test_a_damaged_detail_is_never_reused(cli, home, damage):
    table = loudness_table()
    table.to_csv("responses.csv", index=False)
    first = heschl.score("mel", toml())
    scores = first.detail["score"].values
    first.detail_path.write_bytes(damage(first.detail_path.read_bytes()))
    with pytest.raises(heschl.HeschlError, match="Score the model again"):
        first.detail  # noqa: B018
    assert "targets" in cli("plot", "mel", "-b", "study.toml").out
    assert heschl.score("mel", "study.toml").detail["score"].values == pytest.approx(scores)
