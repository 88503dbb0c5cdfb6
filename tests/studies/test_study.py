from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from scipy.io import loadmat

import heschl
from heschl.audio.export import export_sounds
from heschl.contracts.responses import design_of
from tests.support import model_files, studies
from tests.support.studies import loudness_table, toml


@pytest.mark.data("natsound165", "nh2015")
def test_the_components_as_a_shuffled_csv_give_the_built_in_scores(cli):
    published = loadmat(heschl.data.fetch("nh2015")["components.mat"], simplify_cells=True)
    table = pd.DataFrame(published["R"], columns=published["component_names"])
    table.insert(0, "stimulus_id", published["stim_names"])
    table.sample(frac=1, random_state=0).to_csv("responses.csv", index=False)
    folder = next(iter(heschl.data.fetch("natsound165").values())).parent
    study = toml(stimuli=str(folder))
    built_in = heschl.score("mel", "nh2015-components").groups
    (record,) = cli("score", "mel", "-b", study, "--json").records
    from_table = heschl.score("mel", study).detail["score"].to_series().to_dict()
    assert from_table == pytest.approx(built_in, abs=1e-6)
    assert record["score"] == pytest.approx(np.median(list(built_in.values())), abs=1e-6)


@pytest.mark.verify
def test_a_whole_study_is_corrected_compared_drawn_and_listed(cli):
    simulated = heschl.load_benchmark("simulated-voxels")
    responses = simulated.responses()
    export_sounds(simulated.stimuli(), Path("sounds"))
    table = pd.DataFrame(responses.values).add_prefix("v")
    table.assign(
        **{label: responses[label].values for label in ("stimulus_id", "repetition")}
    ).to_csv("responses.csv", index=False)
    labels = {label: responses[label].values for label in ("region", "subject")}
    pd.DataFrame({"target": table.columns, **labels})[::-1].to_csv("targets.csv", index=False)
    study = toml(name="lab", targets="targets.csv", primary="Early")
    model = model_files.write("staged.py", model_files.STAGED)

    scored, hierarchy = cli("score", model, "-b", study, "--json").records
    built_in = heschl.score(model, simulated)
    assert list(scored["groups"].values()) == pytest.approx(list(built_in.groups.values()))
    assert scored["extras"]["uncorrected"] < scored["score"]
    assert scored["ceiling"] == built_in.ceiling == 1
    assert heschl.score("mel", study, "cka").ceiling is None
    assert hierarchy["benchmark"] == "lab-hierarchy"
    assert hierarchy["score"] == pytest.approx(2 / 3, abs=0.1)
    assert cli("compare", model, "mel", "-b", study, "--json").records[0]["verdict"] == "better"
    rows = cli("leaderboard", "show", "--sort", "lab", "--json").records
    assert (rows[0]["model"], rows[0]["origin"], rows[0]["rank"]) == ("staged", "local", [1, 1])
    assert "lab-targets-staged.png" in cli("plot", model, "-b", study).out


def test_check_reports_every_problem_at_once(cli):
    table = loudness_table()
    Path("sounds/sound3.wav").write_text("not a sound")
    soundfile.write("sounds/sound4.wav", np.zeros(0), 16_000)
    table.loc[5, "stimulus_id"] = "stranger"
    table = pd.concat([table, table[6:7]]).astype({"e1": object})
    table.iloc[9, 2] = "high"
    table.to_csv("responses.csv", index=False)
    (report,) = cli("check", toml(respnses="x"), "--json", status=1).records
    for named in ("sound3", "sound4", "stranger", "sound6", "'high'", "respnses"):
        assert any(named in problem for problem in report["problems"]), named
    assert not cli("score", "mel", "-b", "study.toml", "--json", status=1).out


def test_a_target_with_too_few_responses_is_left_out_and_counted():
    table = loudness_table()
    table.drop(columns="e1").to_csv("responses.csv", index=False)
    without = heschl.score("mel", toml())
    table.loc[15:, "e1"] = np.nan
    table.to_csv("responses.csv", index=False)
    result = heschl.score("mel", toml())
    assert result.score == without.score
    assert result.ceiling is None  # with no repetitions, nothing is corrected
    assert (result.extras["targets"], result.extras["targets left out"]) == (2, 1)


def test_too_few_stimuli_are_refused():
    loudness_table(count=10).to_csv("responses.csv", index=False)
    with pytest.raises(heschl.HeschlError, match="at least 16 stimuli, not 10"):
        heschl.score("mel", toml())


def test_groups_stay_on_one_side_and_are_resampled_together():
    table = loudness_table(count=32)
    table.assign(group=np.arange(32) // 2).to_csv("responses.csv", index=False)
    splits, resamples = design_of(heschl.load_benchmark(toml()).responses())
    for split in (*splits, *(split for half in resamples.halves for split in half.splits)):
        train, test = ({int(name[5:]) // 2 for name in side} for side in (split.train, split.test))
        assert not train & test
    np.testing.assert_array_equal(resamples.counts[:, ::2], resamples.counts[:, 1::2])


def test_a_changed_file_changes_the_score_and_paths_follow_the_study(monkeypatch):
    table = loudness_table()
    table.to_csv("responses.csv", index=False)
    study = Path(toml()).absolute()
    before = heschl.score("mel", study).score
    table.assign(stimulus_id=np.roll(table["stimulus_id"], 1)).to_csv("responses.csv", index=False)
    monkeypatch.chdir("sounds")
    assert heschl.score("mel", study).score < before - 0.2


def test_a_model_that_heard_the_sounds_gets_no_score():
    from heschl.fingerprints.digests import file_sha256

    loudness_table().to_csv("responses.csv", index=False)
    card = {"training_audio": [file_sha256(Path("sounds/sound2.wav"))]}
    model = heschl.FunctionModel(lambda waves: waves.std(axis=1, keepdims=True), 16_000, card=card)
    assert heschl.score(model, toml()).evaluation.reason == "trained on these sounds"


def test_a_study_over_time_is_cut_at_the_onset_and_binned():
    sounds, _ = studies.staged_sounds()
    export_sounds(sounds[:20], Path("sounds"))
    times = -0.2 + np.arange(150) / 100
    values = np.arange(20)[:, None, None] * np.ones((2, 1)) + times
    np.savez("r.npz", stimulus_id=[sound.id for sound in sounds[:20]], responses=values)
    more = "[timecourse]\nrate = 100\nstart = -0.2"
    study = toml(responses="r.npz", axes=["stimulus", "target", "time"], more=more)
    responses = heschl.load_benchmark(study).responses()
    np.testing.assert_allclose(responses.values[3, 0], 3 + np.arange(25) / 25 + 0.015)
    assert heschl.score("mel", study).metric == "lagged-ridge"


def study_with_times(times, form, rate=100):
    """Each response is its sound's number, plus the true time in seconds."""
    sounds = studies.staged_sounds()[0][:16]
    export_sounds(sounds, Path("sounds"))
    ids, true = [sound.id for sound in sounds], -0.2 + np.arange(len(times)) / 100
    values = np.arange(16)[:, None] + true
    more = f"[timecourse]\nrate = {rate}"
    if form == "table":
        columns = {"stimulus_id": np.repeat(ids, len(times)), "time": np.tile(times, 16)}
        pd.DataFrame({**columns, "e1": values.ravel()}).to_csv("responses.csv", index=False)
        return heschl.load_benchmark(toml(more=more))
    np.savez("r.npz", stimulus_id=ids, responses=values[:, None], time=times)
    axes = ["stimulus", "target", "time"]
    return heschl.load_benchmark(toml(responses="r.npz", axes=axes, more=more))


@pytest.mark.parametrize("form", ["table", "arrays"])
@pytest.mark.parametrize("step", [0.01, 10, 1], ids=["seconds", "milliseconds", "samples"])
def test_times_before_the_onset_need_no_stated_start(step, form):
    responses = study_with_times(np.arange(-20, 130) * step, form).responses()
    np.testing.assert_allclose(responses.values[3, 0], 3 + np.arange(25) / 25 + 0.015)


@pytest.mark.parametrize(
    ("times", "rate", "cause"),
    [(np.arange(150) / 100, 200, "Mend `rate`"), (np.r_[:50, 60:160] / 100, 100, "even steps")],
)
def test_times_that_contradict_the_rate_are_refused(times, rate, cause):
    with pytest.raises(heschl.HeschlError, match=cause):
        study_with_times(times, "table", rate).responses()
