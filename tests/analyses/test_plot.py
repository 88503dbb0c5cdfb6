from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import heschl
import heschl_analyses
from tests.support.board import published_results
from tests.support.model_files import STAGED, write


@pytest.mark.parametrize(
    ("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_each_figure_has_its_numbers_beside_it(cli, suffix, start):
    cli(
        "plot",
        write("net.py", STAGED),
        "mel",
        "-b",
        "simulated-voxels",
        "--out",
        "o",
        "--format",
        suffix,
    )
    assert Path(f"o/simulated-voxels-layers.{suffix}").read_bytes().startswith(start)
    numbers = pd.read_csv("o/simulated-voxels-layers.csv", dtype={"layer": str})
    row = numbers.set_index(["model", "group", "layer"]).sort_index().loc["net", "late", "3"]
    estimate = heschl.score("net.py", "simulated-voxels").evaluation.curves["late"]["3"]
    assert [row["value"], row["low"], row["high"]] == pytest.approx(
        [estimate.value, *estimate.ci], 1e-5
    )
    assert set(numbers["data"]) == {"simulated"}


def test_a_plot_function_draws_the_results_numbers_on_the_axes_given():
    result, ax = heschl.score(write("net.py", STAGED), "simulated-voxels"), Figure().subplots()
    assert heschl_analyses.plot_layer_curves(result, ax=ax) is ax
    np.testing.assert_allclose(
        ax.lines[0].get_xydata().T, [np.arange(4) / 3, list(result.layers.values())]
    )
    assert "simulated data" in ax.get_title()
    with pytest.raises(heschl.HeschlError, match="Did you mean late"):
        heschl_analyses.plot_layer_curves(result, "lat", ax=ax)


@pytest.mark.parametrize("name", ["=SUM($a^$)<b>", "_hidden"])
def test_a_models_name_stays_text(cli, name):
    write(
        "m.py", f"def load(): return heschl.FunctionModel(abs, 16_000, card={{'name': {name!r}}})"
    )
    cli("plot", "m.py", "-b", "simulated-voxels", "--format", "svg")
    assert name in "".join(
        ElementTree.parse("figures/simulated-voxels-layers.svg").getroot().itertext()
    )
    (written,) = set(pd.read_csv("figures/simulated-voxels-layers.csv")["model"])
    assert written == (f"'{name}" if name.startswith("=") else name)


@pytest.mark.data("natsound165", "nh2015", "nh2022")
@pytest.mark.verify
def test_signatures_show_the_permuted_control_and_the_brain(cli):
    finished = cli(
        "plot", write("net.py", STAGED), "mel", "-b", "roi-hierarchy", "-b", "stationarity"
    )
    assert "Nothing to draw for mel on roi-hierarchy (not applicable" in finished.err
    assert set(pd.read_csv("figures/roi-hierarchy-depths.csv")["model"]) == {"net", "permuted:net"}
    ratios = pd.read_csv("figures/stationarity-ratios.csv")
    assert ratios["model"].value_counts().to_dict() == {
        "brain": 10,
        "net": 4,
        "permuted:net": 4,
        "mel": 1,
    }
    assert "No figure" in cli("plot", "mel", "-b", "roi-hierarchy", status=1).err


@pytest.mark.data("gtzan60", "timbre", "saddler2024", "digits", "natsound165")
@pytest.mark.parametrize(
    ("benchmark", "figure", "rows"),
    [
        ("genre-confusion", "confusions-mel", 100),
        ("timbre", "distances-mel", 2_007),
        pytest.param("words-in-noise", "accuracy", 75, marks=pytest.mark.verify),
    ],
)
def test_behaviour_is_drawn_and_compared(cli, benchmark, figure, rows):
    models = ["mel", write("level.py", "def load(): return heschl.FunctionModel(abs, 8_000)")]
    cli("plot", *models, "-b", benchmark)
    assert Path(f"figures/{benchmark}-{figure}.png").exists()
    assert len(pd.read_csv(f"figures/{benchmark}-{figure}.csv")) == rows
    (pair,) = cli("compare", *models, "-b", benchmark, "--json").records
    assert pair["ci"][0] < pair["difference"] < pair["ci"][1]
    assert pair["difference"] > 0


@pytest.mark.parametrize(
    ("benchmark", "plot"),
    [
        ("stationarity", heschl_analyses.plot_stationarity),
        ("roi-hierarchy", heschl_analyses.plot_depths),
        ("words-in-noise", partial(heschl_analyses.plot_accuracy, background="babble")),
    ],
)
def test_two_models_of_one_name_are_not_drawn_as_one(benchmark, plot):
    results = [
        published_results()[model, benchmark].model_copy(update={"model": "net"})
        for model in ("wav2vec2-base", "whisper-tiny")
    ]
    _, labels = plot(results, ax=Figure().subplots()).get_legend_handles_labels()
    assert labels[-2:] == ["net (1)", "net (2)"]


@pytest.mark.parametrize(("region", "group"), [("g", "g"), ("", "other")])
def test_the_time_course_of_any_group_can_be_drawn(region, group):
    regions, values = [*"abcdef", region], np.arange(21.0).reshape(7, 1, 3)
    detail = xr.Dataset(
        dict.fromkeys(("measured", "predicted"), (("target", "example", "time"), values)),
        {"region": ("target", regions), "example": ["sound"], "time": [0, 1, 2]},
    )
    evaluation = heschl.Evaluation(
        score=1, groups=dict.fromkeys([*"abcdef", group], 1), detail=detail
    )
    result = heschl.Result(
        **dict(published_results()["mel", "timbre"]) | {"evaluation": evaluation}
    )
    ax = heschl_analyses.plot_timecourse(result, group, ax=Figure().subplots())
    assert ax.lines[0].get_ydata().tolist() == [18, 19, 20]
    with pytest.raises(heschl.HeschlError, match="no group 'h'"):
        heschl_analyses.plot_timecourse(result, "h", ax=ax)
