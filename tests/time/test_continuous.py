"""Simulated NIfTI runs, made with nilearn's own convolution."""

from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
import soundfile
from nilearn.glm.first_level import compute_regressor, glover_hrf
from scipy.signal import fftconvolve

import heschl
from heschl_benchmarks.continuous.regressors import regressors, windows_of
from heschl_benchmarks.simulated_voxels import STAGE_OF_REGION
from tests.support import model_files, studies
from tests.support.synthetic import RATE

TR, SCANS, SECONDS = 1.5, 140, 41

# Four banks of filters, each for another part of the spectrum. None looks beyond its frame.
MODEL = """
class Bands(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.banks = nn.ModuleList(nn.Conv1d(4, 5, 1) for _ in range(4))

    def forward(self, waves):
        power = torch.fft.rfft(waves.unfold(1, 640, 640)).abs()[..., 1:].unflatten(2, (16, 20))
        bands = power.mean(dim=3).mT.chunk(4, dim=1)
        return [bank(own) for bank, own in zip(self.banks, bands)]

def load():
    return heschl.TorchModel(Bands(), 16_000)
"""


def long_sound(rng):
    levels = rng.uniform(0, 1, (SECONDS, 16)).repeat(500, axis=1)
    phases = np.exp(2j * np.pi * rng.random(levels.shape))
    return np.fft.irfft(np.pad(levels * phases, ((0, 0), (1, 0)))).ravel().astype(np.float32)


def write_study(runs=3, more=""):
    rng, (labels, regions) = np.random.default_rng(0), studies.atlas()
    model = heschl.load_model(model_files.write("bands.py", MODEL))
    Path("sounds").mkdir()
    convolved, sections = [], []
    for run in range(runs):
        onsets, activity = [4, 46, 110, 151], np.zeros((4, 5, round(SCANS * TR * 25)))
        for number, onset in enumerate(onsets):
            soundfile.write(f"sounds/{run}-{number}.wav", wave := long_sound(rng), RATE, "FLOAT")
            whole = model.extract(wave[None], heschl.Pooling("series", 25))
            activity[..., 25 * onset : 25 * (onset + SECONDS)] = np.concatenate([*whole.values()])
        bold = fftconvolve(activity, glover_hrf(1, 25)[None, None], axes=2)
        convolved.append(bold[..., np.round((np.arange(SCANS) + 0.5) * TR * 25).astype(int)])
        files = [f"stimuli/{run}-{number}.wav" for number in range(4)]
        events = pd.DataFrame(
            {"onset": [*onsets, 95], "duration": "n/a", "stim_file": [*files, "n/a"]}
        )
        events.to_csv(f"{run}_events.tsv", sep="\t", index=False)
        sections.append(
            f'[[runs]]\nbold = "{run}.nii"\nevents = "{run}_events.tsv"\nconfounds = "{run}.tsv"'
        )
    stages = {str(at): own.T for at, own in enumerate(np.concatenate(convolved, axis=2))}
    volumes = studies.planted_volumes(labels, stages, rng, noise=0.03)
    for run, own in enumerate(np.split(volumes, runs, axis=3)):
        motion = rng.normal(size=SCANS)
        confounds = {"trans_x": motion, "trans_x_derivative1": np.diff(motion, prepend=np.nan)}
        pd.DataFrame(confounds).to_csv(f"{run}.tsv", sep="\t", index=False, na_rep="n/a")
        studies.save_image(1000 + own + 5 * motion + np.arange(SCANS) / 9, f"{run}.nii", TR)
    keys = {"name": "runs", "responses": None, "atlas": "atlas.nii.gz", "realism": "simulated"}
    return studies.toml(**keys, more="\n".join([more, regions, *sections])), labels


@pytest.mark.parametrize("metric", ["cka", "ridge-r2"])
def test_the_layer_behind_each_region_is_found(cli, metric):
    study, labels = write_study()
    (record,) = cli("score", "bands.py", "-b", study, "--metric", metric, "--json").records
    for region, stage in STAGE_OF_REGION.items():
        curve = record["group_layers"][region]
        assert max(curve, key=curve.get) == f"banks.{stage}"
        assert record["groups"][region] == pytest.approx(max(curve.values()))
        assert record["groups"][region] > 0.6
    assert record["ci"][0] < record["score"] < record["ci"][1]
    cli("plot", "bands.py", "-b", study, "--metric", metric)
    if metric == "ridge-r2":
        layer = nibabel.load("figures/runs-ridge-r2-maps-bands-layer.nii.gz").get_fdata()
        np.testing.assert_array_equal(layer, np.array([np.nan, 1, 2, 4])[labels])
    else:
        cells = cli("analyse", "regions", "bands.py", "-b", study, "--json").records
        table = pd.DataFrame(cells).set_index(["layer", "region"])
        assert table.loc[("banks.3", "late"), "trained"] == pytest.approx(record["groups"]["late"])
        spread = table[["trained", "permuted"]].to_numpy().std()
        np.testing.assert_allclose(
            table["neural_similarity"], (table["trained"] - table["permuted"]) / spread
        )


def test_windows_give_nilearns_regressor_and_blocks_lose_six_seconds():
    study = heschl.load_benchmark(write_study(runs=2)[0])
    run = study._contents.runs[0]
    steady = heschl.FunctionModel(
        lambda waves: np.ones((len(waves), 1, waves.shape[1] // 160)), RATE
    )

    class Context:
        activations = staticmethod(
            lambda sounds, pooling: heschl.activations(steady, sounds, pooling)
        )

    found = regressors(Context, study._contents.windows, run)["output"][:, 0]
    events = np.array([[4, 46, 110, 151], [SECONDS] * 4, [1] * 4])
    expected = compute_regressor(events, "glover", run.times, oversampling=200)[0][:, 0]
    np.testing.assert_allclose(found, expected, atol=0.02)
    in_blocks = ((run.times >= 10) & (run.times <= 87)) | ((run.times >= 116) & (run.times <= 192))
    np.testing.assert_array_equal(run.kept, in_blocks)


@pytest.mark.parametrize("seconds", [3, 16, 16.01, 28, 28.5, 40.0, 3600.3])
def test_windows_cover_a_sound_once(seconds):
    windows = list(windows_of("long", Path("long.wav"), seconds))
    edges = [edge for window in windows for edge in window.used]
    assert (edges[0], edges[-1], edges[1:-1:2]) == (0, seconds, edges[2::2])
    assert all(2 <= window.seconds <= 16 for window in windows)


def test_check_names_each_runs_problems(cli):
    study, _ = write_study(runs=2)
    Path("0_events.tsv").write_text("onset\tstim_file\n4000\t0-0.wav\n4\tlost.wav\n")
    Path("1.tsv").write_text("trans_x\n1\n2\n")
    problems = " ".join(cli("check", study, "--json", status=1).records[0]["problems"])
    assert all(words in problems for words in ("lost.wav", "line 2", "2 rows"))
