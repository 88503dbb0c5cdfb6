"""The measured voxels, on generated archives of full size."""

from pathlib import Path

import numpy as np
import pytest

import heschl
from heschl.fingerprints.digests import file_sha256
from heschl_benchmarks.brain.voxel_table import voxel_table
from heschl_benchmarks.brain.voxels import read_archive
from tests.support.archive import EXPLAINABLE, LAYER_OF_ROI, planted_archive, planted_b2021

pytestmark = pytest.mark.data("natsound165", "nh2015", "nh2022")


def test_the_table_has_the_published_counts():
    table = voxel_table()
    subjects, counts = np.unique(table.voxels["subj_idx"], return_counts=True)
    expected = {0: 1153, 1: 1221, 2: 1077, 3: 911, 5: 780, 6: 858, 7: 637, 9: 1057}
    assert dict(zip(subjects, counts, strict=True)) == expected
    sizes = {name: mask.sum() for name, mask in table.rois.items()}
    assert sizes == {"tonotopic": 379, "pitch": 379, "music": 393, "speech": 379}


def test_a_users_copy_gives_the_planted_scores_and_hierarchy(cli):
    assert "--from PATH" in cli("score", "mel", "-b", "nh2015-voxels", status=1).err
    model = planted_archive("data.tar")
    without_archive = heschl.score(model, "stationarity")
    cli("data", "fetch", "nh2015-archive", "--from", "data.tar")

    result = heschl.score(model, "nh2015-voxels")
    assert list(result.groups) == list(LAYER_OF_ROI)
    assert len(result.evaluation.subjects) == 8
    scores = [result.score, *result.groups.values(), *result.summary()["subjects"].values()]
    assert scores == pytest.approx([EXPLAINABLE] * 13, abs=0.04)
    assert result.extras["uncorrected"] == pytest.approx(0.75 * EXPLAINABLE, abs=0.04)
    assert result.detail.sizes["target"] == 7_694
    assert file_sha256(Path("data.tar")) in " ".join(result.evaluation.notes)

    hierarchy = heschl.score(model, "roi-hierarchy-voxels")
    assert hierarchy.groups["speech"] == pytest.approx(1, abs=0.01)
    assert hierarchy.groups["music"] == pytest.approx(0.75, abs=0.01)
    shared_with_pitch = 86 / 379 / 4
    assert hierarchy.score == pytest.approx(0.875 - shared_with_pitch, abs=0.02)
    assert len(hierarchy.evaluation.subjects) == 8

    added = heschl.score(model, "stationarity").extras.keys() - without_archive.extras.keys()
    assert added == {f"fMRI {roi}" for roi in LAYER_OF_ROI}


@pytest.mark.verify
@pytest.mark.parametrize("with_subjects", [True, False])
def test_boebingers_voxels_give_the_planted_score(with_subjects):
    model = planted_b2021("data.tar", with_subjects=with_subjects)
    heschl.data.fetch("nh2015-archive", source=Path("data.tar"))
    result = heschl.score(model, "b2021-voxels")
    assert result.score == pytest.approx(EXPLAINABLE, abs=0.04)
    assert result.detail.sizes["target"] == 26_792
    assert len(result.evaluation.subjects) == (20 if with_subjects else 0)
    assert ("names no subjects" in " ".join(result.evaluation.notes)) != with_subjects


def with_other_ids(arrays):
    arrays[1]["voxel_id"] += 1
    return arrays


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda parts: [parts[0][:, 20:], parts[1][20:], parts[2]], "not 7,694"),
        (lambda parts: [parts[0][..., :2], *parts[1:]], "shape"),
        (lambda parts: parts[:2], "lacks .*neural_stim_meta"),
        (lambda parts: [parts[0], parts[1].astype(object), parts[2]], "allow_pickle"),
        (with_other_ids, "voxel ids"),
    ],
)
def test_any_other_archive_is_refused(change, message):
    planted_archive("data.tar", change)
    with pytest.raises(heschl.HeschlError, match=message):
        read_archive(Path("data.tar"), voxel_table())


def test_a_file_that_is_no_archive_is_refused():
    Path("data.tar").write_text("<html>Not found</html>")
    with pytest.raises(heschl.HeschlError, match="not the published archive"):
        read_archive(Path("data.tar"), voxel_table())
