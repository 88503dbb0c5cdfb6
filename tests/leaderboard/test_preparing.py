"""What `heschl submit` checks before it sends anything."""

from pathlib import Path

import pytest

from heschl import HeschlError
from heschl_leaderboard.submissions.card import SubmissionCard
from heschl_leaderboard.submissions.limits import Limits
from heschl_leaderboard.submissions.preparing import prepare_files
from tests.support.model_files import write
from tests.support.server import template_with_weights, zipped
from tests.support.synthetic import loudness_entry

ARGUMENTS = ["checkpoint=best.pt", "channels=4"]


@pytest.fixture
def prepare(tmp_path_factory):
    return lambda model, *pairs: prepare_files(
        Path(model), pairs, tmp_path_factory.mktemp("scratch"), Limits(), "cpu"
    )


def test_weights_that_load_does_not_use_are_refused(cli, prepare):
    Path("net.zip").write_bytes(zipped(template_with_weights(cli)))
    for model in ("my-net", "net.zip"):
        with pytest.raises(HeschlError, match=r"uses none of the weights.*checkpoint=best\.pt"):
            prepare(model, "channels=4")
    assert prepare("net.zip", *ARGUMENTS).probe == prepare("my-net", *ARGUMENTS).probe


def test_weights_that_are_optional_and_used_pass(prepare):
    source = """
    import os
    def load():
        gain = float(open("gain.bin").read()) if os.path.exists("gain.bin") else 1
        return heschl.FunctionModel(lambda waves: gain * heschl.audio.log_mel(waves, 4), 16_000)
    """
    write("net/model.py", source)
    write("net/gain.bin", "2", header="")
    assert prepare("net").probe
    Path("net/model.py").write_text(Path("net/model.py").read_text().replace("gain.bin", ".gain"))
    Path("net/gain.bin").rename("net/.gain")
    with pytest.raises(HeschlError, match="other activations than your own copy"):
        prepare("net")


def test_a_lone_file_needs_the_arguments_that_it_was_last_scored_with(cli, prepare, install):
    install(heschl_benchmarks=[loudness_entry()])
    template_with_weights(cli)
    Path("my-net/model.py").rename("net.py")
    pairs = ["checkpoint=my-net/best.pt", "channels=4"]
    cli("score", "net.py", "-b", "loudness", "--arg", pairs[0], "--arg", pairs[1])
    with pytest.raises(HeschlError, match=r"last scored net\.py with --arg checkpoint=my-net/best"):
        prepare("net.py")
    assert prepare("net.py", *pairs).arguments == ["checkpoint=my-net/best.pt", "channels=4"]


def test_a_glob_must_name_one_checkpoint(cli, prepare):
    template_with_weights(cli)
    Path("my-net/last.pt").touch()
    with pytest.raises(HeschlError, match="A submission is one model"):
        prepare("my-net", "checkpoint=my-net/*.pt")


def test_pasted_text_is_tidied():
    pasted = "A con\xadvolutional\r\nnet\u200bwork. " + "a\r\n" * 980
    card = SubmissionCard.read({"name": " ne\xadt ", "description": pasted})
    assert card.name == "net"
    assert card.description.startswith("A convolutional network. a a")
