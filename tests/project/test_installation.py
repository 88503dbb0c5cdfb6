"""Installing Heschl, and plugins, outside the checkout. The installed torch is reused."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from heschl import __version__
from tests.conftest import unavailable
from tests.support.model_files import write
from tests.support.studies import loudness_table, toml

ROOT = Path(__file__).parents[2]
PIP = ["-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-build-isolation"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def environment(monkeypatch):
    """An environment that sees our dependencies, but not the checkout, which a .pth file adds."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    folder = Path("environment").absolute()
    venv.create(folder, symlinks=True)
    libraries = Path("libraries").absolute()
    libraries.mkdir()
    for path in Path(sysconfig.get_path("purelib")).iterdir():
        if "heschl" not in path.name:
            (libraries / path.name).symlink_to(path)
    site = next(folder.glob("lib/python*/site-packages"))
    (site / "dependencies.pth").write_text(
        str(libraries.rename(libraries.with_name("site-packages")))
    )
    return folder / "bin"


def score_in(environment, *arguments):
    return json.loads(run(environment / "heschl", "score", *arguments, "--json"))


def test_a_wheel_scores_a_model_and_takes_plugins(environment):
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", ROOT)
    python, heschl = environment / "python", environment / "heschl"
    run(python, *PIP, *Path("dist").glob("*.whl"))
    assert run(python, "-c", "import heschl; print(heschl.__file__)").startswith(
        str(environment.parent)
    )
    assert [wheel.name.split("-")[1] for wheel in Path("dist").iterdir()] == [__version__]
    assert "natsound165" in run(heschl, "data", "list")
    assert "wav2vec2-base" in run(heschl, "leaderboard", "show")

    run(heschl, "new", "benchmark", "my-tones")
    run(heschl, "new", "metric", "my-distance")
    run(heschl, "new", "model", "my-tones/my_tones_benchmark/network")
    with Path("my-tones/my_tones_benchmark/plugin.py").open("a") as plugin:
        plugin.write(
            "@heschl.hookimpl\ndef heschl_models():\n"
            "    card = heschl.ModelCard(name='my-network')\n"
            "    return [heschl.ModelEntry(card, 'my_tones_benchmark.network:load')]\n"
        )
    run(python, *PIP, "./my-tones", "./my-distance")
    assert "3 passed" in run(python, "-m", "pytest", "my-tones", "my-distance")
    record = score_in(environment, "my-network", "-b", "my-tones", "--metric", "my-distance")
    assert (record["model"], record["metric"]) == ("my-network", "my-distance")
    assert record["score"] > 0.2


@pytest.mark.verify
def test_a_git_url_scores_a_model(environment):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        unavailable("needs git, and a git checkout")
    run(environment / "python", *PIP, f"git+{ROOT.as_uri()}")
    assert score_in(environment, "mel", "-b", "simulated-voxels")["groups"]["early"] > 0.9


def test_with_no_data_the_demo_says_so_and_succeeds(published_site):
    shutil.copytree(published_site, "site")  # its figures need not be drawn again
    assert os.environ["HESCHL_OFFLINE"]
    shown = run(sys.executable, ROOT / "examples" / "demo.py")
    assert "SIMULATED" in shown
    assert "verdict" in shown
    assert shown.endswith(Path("site/index.html").absolute().as_uri() + "\n")
    assert "spectemp" in Path("site/index.html").read_text()


PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[project]
name = "my-lab"
version = "1"
entry-points.heschl.my_lab = "my_lab"
entry-points.heschl.my_kind = "my_kind"
[tool.hatch.build.targets.wheel]
include = ["*.py"]
"""


@pytest.mark.verify
def test_the_manuals_plugin_adds_a_ranked_benchmark_a_figure_a_format_and_a_kind_of_study(
    environment, published_site
):
    def heschl(*arguments, **variables):
        return run(environment / "heschl", *arguments, env=os.environ | variables)

    def mels_scores(**variables):
        records = map(json.loads, heschl("leaderboard", "show", "--json", **variables).splitlines())
        return next(record["scores"] for record in records if record["model"] == "mel")

    manual = (ROOT / "docs" / "plugins.md").read_text()
    for name in ("my_lab.py", "my_kind.py"):
        write(f"lab/{name}", manual.partition(f"# {name}\n")[2].partition("```")[0], header="")
    write("lab/pyproject.toml", PROJECT, header="")
    run(environment / "python", *PIP, ROOT, "./lab")

    assert "pitch-cells-cells-mel.png" in heschl("plot", "mel", "-b", "pitch-cells")
    usual, extended = mels_scores(), mels_scores(HESCHL_EXTEND_SUMMARIES="pitch-cells")
    assert usual["pitch-cells"]["rank"] == [1, 1]
    assert (usual["brain"]["title"], extended["brain"]["title"]) == (
        "brain",
        "brain (with pitch-cells)",
    )
    assert extended["brain"]["score"] == pytest.approx(
        (4 * usual["brain"]["score"] + usual["pitch-cells"]["score"]) / 5
    )

    shutil.copytree(published_site, "site")
    heschl("leaderboard", "build", "site")
    assert "pitch-cells: Each cell&#39;s score" in Path("site/models/mel.html").read_text()

    table = loudness_table()
    table.to_csv("responses.csv", index=False)
    table.set_index("stimulus_id").to_json("responses.json", orient="index")
    scores = [
        score_in(environment, "mel", "-b", toml(responses=f"responses.{kind}"))["layers"]
        for kind in ("csv", "json")
    ]
    assert scores[0] == pytest.approx(scores[1])

    table.rename(columns={"e0": "Pupille"}).to_csv("pupils.csv", index=False)
    study = toml(responses=None, pupils="pupils.csv", more='columns.dilation = "Pupille"')
    assert "not used: e1, e2" in heschl("check", study)
    run(environment / "python", "-c", "import heschl; heschl.testing.check_benchmark('pupils')")
