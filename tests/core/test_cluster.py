"""A real scheduler and worker processes on loopback. Workers have their own homes and folders."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch

import heschl
from heschl.cluster import worker
from heschl.cluster.jobs import sharing_sounds
from heschl.cluster.parcels import parcel_of
from heschl.cluster.worker import job_environment
from tests.support import model_files
from tests.support.cluster import running_cluster
from tests.support.server import HESCHL, wait_for
from tests.support.studies import loudness_table, toml

MODEL = """
import os, time
from pathlib import Path
from sizes import UNITS

def load(checkpoint: str):
    gain = np.load(checkpoint) * np.load("beside.npy")

    def features(waves):
        if waves.shape[1] == 1600:  # a study's sound, and no probe
            log = Path(os.environ["TEST_LOG"])
            (log / f"{os.getppid()}-{os.getpid()}-{gain[0]:g}").touch()
            while (log / f"hold-{gain[0]:g}").exists():
                time.sleep(0.05)
            if gain[0] == 9:
                os.abort()
        return np.abs(waves[:, :UNITS]) * gain[0] + waves.std(axis=1, keepdims=True)

    return heschl.FunctionModel(features, 16_000)
"""


@pytest.fixture
def cluster(tmp_path_factory):
    with running_cluster(folder := tmp_path_factory.mktemp("cluster")) as address:
        yield address, folder


@pytest.fixture
def command(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("TEST_LOG", str(tmp_path_factory.mktemp("serial")))
    loudness_table().to_csv("responses.csv", index=False)
    model_files.write("code/net.py", MODEL)
    Path("code/sizes.py").write_text("UNITS = 4")
    np.save("code/beside.npy", [1.0])
    for gain in (1, 2):
        np.save(f"gain{gain}.npy", [float(gain)])
    return [
        "score",
        Path("code/net.py").absolute(),
        "--arg",
        "checkpoint=gain*.npy",
        "-b",
        toml(),
        "--json",
    ]


def heard(folder, gain):
    return list(folder.glob(f"*-*-{gain}"))


def test_a_cluster_gives_the_serial_scores_and_a_crash_fails_alone(cli, cluster, command, home):
    command.insert(1, "mel")
    serial = {record["model"]: record for record in cli(*command).records}
    shutil.rmtree(home)
    np.save("gain9.npy", [9.0])
    done = cli(*command, "--scheduler", cluster[0], status=1)
    assert {record["model"]: record["score"] for record in done.records} == pytest.approx(
        {name: record["score"] for name, record in serial.items()}, abs=1e-6
    )
    assert "gain9.npy] on my study: Its process on a worker ended" in done.err
    assert "differ" not in done.err
    assert not list(home.glob("cache/**/mean"))
    Path("gain9.npy").unlink()
    assert [record["cached"] for record in cli(*command).records] == [True] * 3
    assert heschl.score("mel", "study.toml").detail.sizes["target"] == 3


@pytest.mark.verify
def test_a_worker_scores_only_the_chosen_layers(cli, cluster):
    loudness_table().to_csv("responses.csv", index=False)
    command = ["score", model_files.write("net.py", model_files.STAGED), "-b", toml(), "--json"]
    (sent,) = cli(*command, "--layers", "[12]", "--scheduler", cluster[0]).records
    (again,) = cli(*command, "--layers", "1,2").records
    assert list(sent["layers"]) == ["1", "2"]
    assert (again["key"], again["cached"]) == (sent["key"], True)


@pytest.mark.verify
def test_a_worker_scores_beyond_a_baseline(cli, cluster):
    words = ("score", "mel", "-b", "simulated-voxels", "--given", "m5-untrained", "--json")
    (remote,) = cli(*words, "--scheduler", cluster[0]).records
    (local,) = cli(*words).records
    assert (local["cached"], local["key"]) == (True, remote["key"])


@pytest.mark.verify
def test_killing_a_worker_and_then_the_client_loses_nothing(cli, cluster, command):
    address, folder = cluster
    (folder / "hold-2").touch()
    with subprocess.Popen(
        [*HESCHL, *command, "--scheduler", address], stdout=subprocess.PIPE
    ) as client:
        first = json.loads(client.stdout.readline())
        owner, job, _ = map(int, wait_for(lambda: heard(folder, 2))[0].name.split("-"))
        psutil.Process(owner).kill()
        wait_for(lambda: len(heard(folder, 2)) == 2)
        assert not psutil.pid_exists(job) or psutil.Process(job).status() == "zombie"
        client.kill()
    (folder / "hold-2").unlink()
    again, second = cli(*command, "--scheduler", address).records
    assert (again["key"], again["cached"], second["cached"]) == (first["key"], True, False)
    assert len(heard(folder, 1)) == 1


def test_a_file_takes_along_only_what_it_names(command):
    Path("code/diary.txt").write_text("private")
    Path("code/other.py").write_text("")
    assert {Path(path).name for path in parcel_of([Path("code/net.py")])} == {
        "net.py",
        "sizes.py",
        "beside.npy",
    }
    assert len(parcel_of([Path("study.toml")])) == 2 + len(list(Path("sounds").iterdir()))


def test_a_folder_may_hold_a_script_that_is_not_valid_python():
    Path("code").mkdir()
    Path("code/model.py").write_text("")
    Path("code/old.py").write_text("print 'never imported'")
    assert {Path(path).name for path in parcel_of([Path("code")])} == {"model.py", "old.py"}


def test_benchmarks_that_share_sounds_stay_together():
    names = ["nh2015-components", "timbre", "nh2022-electrodes", "roi-hierarchy", "genre-confusion"]
    groups = sharing_sounds([heschl.load_benchmark(name) for name in names])
    assert [len(group) for group in groups] == [3, 1, 1]


def test_each_gpu_has_one_job_at_a_time(monkeypatch, tmp_path):
    """With stand-ins for two GPUs."""
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(
        torch.cuda, "get_device_properties", lambda number: type("Card", (), {"uuid": number})
    )
    monkeypatch.setattr(worker.tempfile, "gettempdir", lambda: str(tmp_path))
    third = []

    def claim():
        with worker.claimed("auto") as device:
            third.append(device)

    with worker.claimed("auto") as first:
        with worker.claimed("cuda") as second:
            (waiting := threading.Thread(target=claim)).start()
            waiting.join(1.5)
            assert not third
        waiting.join()
    assert (first, second, third) == ("cuda:0", "cuda:1", ["cuda:1"])


def test_a_job_gets_the_threads_that_its_worker_was_given(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setenv("MKL_NUM_THREADS", "1")  # as Dask sets it
    command = [sys.executable, "-c", "import torch; print(torch.get_num_threads())"]
    threads = subprocess.run(command, env=job_environment(), capture_output=True).stdout
    assert int(threads) == min(2, psutil.cpu_count(logical=False))


def test_a_parcel_has_the_files_of_a_pattern_and_all_those_of_a_recording():
    from heschl.cluster.parcels import parcel_of

    needed = ["sub-1.csv", "sub-2.csv", "a.vhdr", "a.eeg", "a.vmrk", "study.toml"]
    needed += ["mask.hdr", "mask.img"]
    for name in (*needed, "other.csv"):
        Path(name).touch()
    Path("study.toml").write_text(
        'responses = "sub-{subject}.csv"\nrecording = "a.vhdr"\nmask = "mask.hdr"'
    )
    assert {Path(path).name for path in parcel_of([Path("study.toml")])} == set(needed)


@pytest.mark.verify
def test_a_tables_labels_and_a_baselines_arguments_reach_the_workers(cli, command, cluster):
    Path("runs.csv").write_text("model,name,seed,checkpoint\ncode/net.py,run,3,gain2.npy\n")
    asked = ["score", "runs.csv", "-b", toml(), "--given", "code/net.py", "--json"]
    (remote,) = cli(*asked, "--scheduler", cluster[0]).records
    (local,) = cli(*asked, "--fresh").records
    assert (remote["model"], remote["tags"], remote["key"]) == ("run", {"seed": 3}, local["key"])
    assert remote["extras"] == pytest.approx(local["extras"], abs=1e-5)


def test_a_parcel_has_the_files_of_a_pattern_with_no_extension():
    Path("cells/a").mkdir(parents=True)
    for name in ("cells/a/spike1", "cells/a/notes", "e1"):
        Path(name).touch()
    Path("study.toml").write_text('spikes = "cells/{unit}/spike{stimulus}"\ntarget_columns = "e*"')
    assert {Path(path).name for path in parcel_of([Path("study.toml")])} == {"study.toml", "spike1"}
