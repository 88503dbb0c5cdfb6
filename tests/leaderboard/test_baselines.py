"""Publishing a contributor's model."""

import pytest

import heschl
from heschl.contracts.result import AGREEMENT
from heschl.scoring import store
from heschl_leaderboard import baselines, published
from heschl_models.pretrained import hugging_face
from tests.support.tiny_encoders import save_tiny_encoder

NAME = f"hf:lab/tiny@{'a' * 40}"


def test_a_pinned_model_is_published_with_its_control_and_then_kept_up(tmp_path, monkeypatch):
    save_tiny_encoder("Hubert", "tiny")
    load = hugging_face.load_encoder
    monkeypatch.setattr(
        hugging_face, "load_encoder", lambda repository, revision: load("tiny", None)
    )
    monkeypatch.setattr(baselines, "benchmarks_for", lambda _: ["simulated-voxels"])
    for module in (baselines, published):
        monkeypatch.setattr(module, "FOLDER", tmp_path / "results")
    baselines.redo([NAME, f"permuted:{NAME}"])
    assert baselines.contributed() == [NAME, f"permuted:{NAME}"]
    scores = {result.model: result.score for result in store.stored_results(tmp_path / "results")}
    assert scores[NAME] == pytest.approx(
        heschl.score("hf:tiny", "simulated-voxels").score, abs=AGREEMENT
    )


def test_a_model_that_could_change_or_has_a_row_is_refused():
    with pytest.raises(heschl.HeschlError, match="whole hash"):
        baselines.redo(["hf:facebook/hubert-base-ls960"])
    with pytest.raises(heschl.HeschlError, match="published already, as whisper-tiny"):
        baselines.redo([f"hf:{heschl.load_model('whisper-tiny').entry.revision}"])
