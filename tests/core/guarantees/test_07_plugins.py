"""A broken plugin costs one warning, a clash names both owners, and a typo gets suggestions."""

import subprocess
import sys
import warnings
from importlib import metadata
from pathlib import Path

import pytest

import heschl
from tests.support.model_files import write
from tests.support.synthetic import Loudness, loudness_entry


class Raises:
    @heschl.hookimpl
    def heschl_benchmarks(self):
        return [loudness_entry()]

    @heschl.hookimpl
    def heschl_metrics(self):
        raise ValueError("no metrics today")


class Misspelt:
    @heschl.hookimpl
    def heschl_modles(self):
        return []


class WrongType:
    @heschl.hookimpl
    def heschl_models(self):
        return ["mel"]


@pytest.mark.parametrize(
    "plugin",
    [metadata.EntryPoint("x", "no_such_module", "heschl"), Raises(), Misspelt(), WrongType()],
    ids=["import", "raises", "misspelt hook", "wrong type"],
)
def test_a_broken_plugin_costs_one_warning_and_adds_nothing(plugin, install):
    with warnings.catch_warnings(record=True, action="always") as raised:
        registry = install("the-broken-one", plugin)
    assert ["the-broken-one" in str(warning.message) for warning in raised] == [True]
    assert "loudness" not in registry.benchmarks
    assert heschl.score("mel", Loudness()).score > 0.5


def test_a_duplicate_name_names_both_owners_and_spoils_no_other(cli, install):
    install("the-rival", heschl_models=[heschl.ModelEntry(heschl.ModelCard(name="mel"), "a:b")])
    for command in (["list"], ["check", "mel"]):
        message = cli(*command, status=1).err
        assert "heschl_models.plugin" in message
        assert "the-rival" in message
    cli("check", "cochleagram")


@pytest.mark.parametrize(
    ("arguments", "suggestion"),
    [
        (["score", "wav2vec-base"], "wav2vec2-base"),
        (["score", "permuted:Whisper-Tiny"], "whisper-tiny"),
        (["score", "mel", "-b", "nh2015-component"], "nh2015-components"),
        (["score", "mel", "--metric", "ridge"], "ridge-r2"),
        (["data", "fetch", "natsound"], "natsound165"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(cli, arguments, suggestion):
    assert f"Did you mean {suggestion}" in cli(*arguments, status=1).err


def test_loading_installs_nothing(cli, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", lambda *command, **_: pytest.fail(f"it ran {command}"))
    write("needy/model.py", "import a_package_that_is_not_here")
    Path("needy/requirements.txt").write_text("a_package_that_is_not_here")
    assert "No module named 'a_package_that_is_not_here'" in cli("check", "needy", status=1).err


def test_listing_imports_nothing_heavy():
    script = "import sys; from heschl.cli.main import main; assert main(['list']) == 0; "
    script += "assert not {'torch', 'numpy', 'xarray', 'matplotlib'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)


def test_plugins_load_after_the_backport_of_importlib_metadata():
    script = "import importlib_metadata, heschl; print(heschl.load_model('mel').name)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "mel\n"
