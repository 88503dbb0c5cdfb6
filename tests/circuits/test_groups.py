"""SPM's GCM files, as a group's data and as its circuits."""

import copy

import numpy as np
import pytest
from scipy.io import loadmat, savemat

import heschl

pytestmark = pytest.mark.data("dcm-attention")


@pytest.mark.parametrize("by_name", [False, True])
def test_a_gcm_gives_each_subjects_own_evidence_for_each_circuit(cli, by_name):
    files, cells = heschl.data.fetch("dcm-attention"), np.empty((2, 2), object)
    for column, name in enumerate(("fwd", "bwd")):
        whole = loadmat(files[f"DCM_mod_{name}.mat"], simplify_cells=True)["DCM"]
        for row in range(2):
            dcm = copy.deepcopy(
                {field: whole[field] for field in ("a", "b", "c", "U", "Y", "delays", "TE")}
            )
            dcm["Y"] = {field: dcm["Y"][field] for field in ("y", "dt", "X0", "name")}
            dcm["Y"]["y"] = dcm["Y"]["y"] + row * np.random.default_rng(0).normal(0, 0.3, (360, 3))
            savemat(f"s{row}{name}.mat", {"DCM": dcm})
            cells[row, column] = f"C:\\study\\s{row}{name}.mat" if by_name else dcm
    savemat("GCM.mat", {"GCM": cells})
    first, second = cli("score", "GCM.mat", "-b", "GCM.mat", "--json").records
    assert (first["model"], second["model"]) == ("GCM#1", "GCM#2")
    assert second["subjects"]["subject 2"] == pytest.approx(
        heschl.score("s1bwd.mat", "s1bwd.mat").score
    )
    assert first["subjects"]["subject 1"] == pytest.approx(
        heschl.score("s0fwd.mat", "s0fwd.mat").score
    )
    with pytest.raises(heschl.HeschlError, match="has 2 circuits"):
        heschl.score("GCM.mat", "GCM.mat")
