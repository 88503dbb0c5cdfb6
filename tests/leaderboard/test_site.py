import re
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

import heschl
from heschl import Estimate
from heschl.cli.formatting import interval, number
from heschl.stats.comparison import compare_results
from heschl_analyses.component_regions import component_regions, derive_regions
from heschl_analyses.plots.cortex import vertex_values
from heschl_leaderboard.board.export import rank_text
from heschl_leaderboard.board.gathering import entries_from
from heschl_leaderboard.board.table import RankedTable
from heschl_leaderboard.published import board_entries
from heschl_leaderboard.site.build import build_site
from heschl_leaderboard.site.pages import Pages
from heschl_leaderboard.site.reproduce import reproduction_of
from heschl_leaderboard.site.shipped_figures import shipped_figures
from tests.support.board import RANKED, invented, published_results
from tests.support.server import HESCHL
from tests.support.synthetic import Loudness, random_model

HOSTILE = "<img src=x onerror=alert(1)>\"'</script>$\\frac{$"


def names(page):
    return page.locator("#models th a").all_inner_texts()


def test_every_link_and_picture_is_in_the_site(published_site):
    pages = list(published_site.rglob("*.html"))
    assert len(pages) > 25
    for page in pages:
        for link in map(urlsplit, re.findall(r'(?:href|src)="([^"]*)"', page.read_text())):
            assert link.scheme == "https" or (page.parent / link.path).exists(), (page, link)
        assert not re.search(r'(src|<link [^>]*href)="(\w+:)?//', page.read_text())


def test_no_figure_shows_unparsed_mathematics(published_site):
    figures = list(published_site.rglob("*.svg"))
    assert figures
    assert not [path for path in figures if "mathdefault" in path.read_text()]


def test_sorting_searching_and_filtering_live_in_the_url(page, published_site):
    table = RankedTable(board_entries(with_local=False))
    page.goto((published_site / "index.html").as_uri())
    for key in ("brain", "timbre", "words-in-noise"):
        column = table.columns[key]
        page.select_option("[name=sort]", key)
        assert names(page) == [entry.name for entry in table.ordered(column)]
        ranks = [rank_text(column.cells[entry.slug].rank) for entry in table.ordered(column)]
        assert page.locator("#models .rank").all_inner_texts() == ranks
    expect(page.locator("#headings .chosen")).to_contain_text("stand-in data")

    page.get_by_role("button", name="timbre").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    page.fill("[name=q]", "WAV2VEC2-base")
    assert "mel" not in names(page)
    assert names(page).index("permuted:wav2vec2-base") < names(page).index("wav2vec2-base")
    page.select_option("[name=show]", "uncontrolled")
    page.goto(page.url)
    assert {"mel", "permuted:wav2vec2-base"}.isdisjoint(names(page))
    expect(page.locator("[aria-sort=ascending]")).to_contain_text("Timbre")
    timbre = published_results()["wav2vec2-base", "timbre"]
    chosen = page.locator("[data-name=wav2vec2-base] .chosen")
    expect(chosen).to_have_text(number(timbre.score) + interval(timbre.ci))


@pytest.mark.parametrize("models", [("wav2vec2-base", "spectemp"), ("mel", "whisper-tiny")])
def test_the_comparison_in_the_browser_is_that_of_heschl_compare(page, published_site, models):
    page.goto((published_site / "compare.html").as_uri() + "?a={}&b={}".format(*models))
    for benchmark in RANKED:
        (expected,) = compare_results([published_results()[name, benchmark] for name in models])
        verdict = {"better": "A is better", "worse": "B is better", "tie": "not distinguishable"}
        cells = page.locator(f"[data-key={benchmark}] td")
        expect(cells.nth(3)).to_have_text(verdict[expected.verdict])
        expect(cells.nth(2)).to_have_text(number(expected.difference) + interval(expected.ci))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_kind_of_page_fits_a_phone(page, published_site, scheme):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme=scheme)
    for file in (
        *published_site.glob("*.html"),
        "models/wav2vec2-base.html",
        "benchmarks/timbre.html",
        "benchmarks/vowel-confusion.html",
        "benchmarks/ferret-a1.html",
    ):
        page.goto((published_site / file).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, file
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) < 128) == (scheme == "dark")


@pytest.mark.verify
def test_adding_a_model_draws_only_its_figures_and_its_name_stays_text(page, published_site):
    site = Path(shutil.copytree(published_site, "site")).absolute()
    card = {"description": HOSTILE, "citation": HOSTILE, "parameters": 5}
    (added,) = entries_from(
        [invented(HOSTILE, name, 0.99, card=card, folder=HOSTILE) for name in RANKED], "local"
    )
    drawn = build_site([*board_entries(with_local=False), added], site)
    its_pages = (site / "index.html").read_text() + (
        site / "models" / f"{added.slug}.html"
    ).read_text()
    assert drawn
    assert all(file in its_pages for file in drawn)

    page.goto((site / "index.html").as_uri())
    expect(page.locator("#models th").first).to_have_text(f"{HOSTILE} local")
    page.locator("#models a").first.click()
    expect(page.locator(".lead")).to_have_text(HOSTILE)
    page.get_by_text("Compare it").click()
    expect(page.locator("#curves")).to_contain_text(HOSTILE)
    assert shlex.split(reproduction_of(added).commands[0])[:5] == [
        "cd",
        HOSTILE,
        "heschl",
        "score",
        HOSTILE,
    ]

    build_site(board_entries(with_local=False), site)
    assert not (site / "models" / f"{added.slug}.html").exists()


def test_a_benchmarks_page_gives_a_ceiling_that_was_computed_from_its_data():
    result = invented("ours", "timbre", 0.3)
    card = result.benchmark_card.model_copy(update={"name": "our-study", "ceiling": None})
    evaluation = result.evaluation.adding(extras={"ceiling": Estimate(value=0.81234)})
    result = result.model_copy(update={"benchmark_card": card, "evaluation": evaluation})
    page = Pages(entries_from([result], "local")).texts()["benchmarks/our-study.html"]()
    assert "<dt>Ceiling</dt><dd>0.812</dd>" in page


def test_a_layers_name_stays_text(page):
    real = published_results()["wav2vec2-base", "timbre"]
    layers = {f"{HOSTILE}{name}": score for name, score in real.evaluation.layers.items()}
    scored = tuple(f"{HOSTILE}{name}" for name in real.evaluation.scored_layers)
    evaluation = real.evaluation.model_copy(update={"layers": layers, "scored_layers": scored})
    build_site(
        entries_from([real.model_copy(update={"evaluation": evaluation})], "local"), Path("site")
    )
    for file in ("models/local.wav2vec2-base.html", "compare.html"):
        page.goto(Path("site", file).absolute().as_uri())
        page.locator(".mark").first.focus()
        expect(page.locator(".readout").first).to_contain_text(HOSTILE)


def test_the_published_figures_ship_already_drawn():
    wanted = Pages(board_entries(with_local=False)).pictures()
    remedy = "Run: python -m heschl_leaderboard.site.shipped_figures"
    assert set(shipped_figures()) == set(wanted), remedy


def test_a_build_touches_no_file_of_the_users(cli, published_site):
    Path("mine").mkdir()
    Path("mine/index.html").write_text("my page")
    assert "already holds index.html" in cli("leaderboard", "build", "mine", status=1).err
    assert [path.read_text() for path in Path("mine").iterdir()] == ["my page"]
    shutil.copytree(published_site, "site")
    Path("site/CNAME").write_text("my host")
    assert "site/index.html" in cli("leaderboard", "build", "site").out
    assert Path("site/CNAME").read_text() == "my host"


def test_the_bare_command_serves_new_scores_and_its_own_missing_page(page, home, published_site):
    shutil.copytree(published_site, home / "cache" / "heschl-site")
    with subprocess.Popen(
        [*HESCHL, "leaderboard", "--port", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://127.0.0.1:\d+/", server.stdout.readline())[0]
            page.goto(url)
            assert "wav2vec2-base" in names(page)
            heschl.score(random_model(), Loudness())
            page.reload()
            assert "random0" in names(page)
            for path in ("models/nobody.html", "models/"):
                assert page.goto(url + path).status == 404
                expect(page.locator("h1")).to_have_text("There is no such page")
            page.get_by_role("link", name="the leaderboard").click()
            expect(page.locator("#board")).to_be_visible()
            page.close()  # or a request that is still on its way would fail with the server
        finally:
            server.kill()


def test_the_pages_label_what_is_not_ours_or_not_real(published_site):
    pages = {path.stem: path.read_text() for path in published_site.glob("benchmarks/*")}
    assert "not Heschl's" in pages["nh2015-components"]
    assert "not yet on the published one" in pages["nh2015-voxels"]
    assert "simulated data" in pages["simulated-voxels"]
    assert "stand-in data" in pages["words-in-noise"]


@pytest.mark.data("nh2015")
def test_the_shipped_regions_are_the_published_clusters():
    from nilearn.datasets import load_fsaverage

    pd.testing.assert_frame_equal(derive_regions(), component_regions(), check_dtype=False)
    places = load_fsaverage()["pial"].parts["left"].coordinates

    def centre(component):
        return places[vertex_values({component: 1}, "left") == 1].mean(axis=0)

    # As in the paper: speech lies lateral to primary cortex, and music in front of it.
    assert centre("speech")[0] < centre("lowfreq")[0] < centre("highfreq")[0]
    assert centre("music")[1] > centre("lowfreq")[1]


def test_circuits_stand_outside_the_ranking(published_site):
    circuits, table = (
        (published_site / file).read_text() for file in ("circuits.html", "index.html")
    )
    assert all(words in circuits for words in ("attention-fwd", "-2900.28", "simulated data"))
    assert "attention-fwd" not in table
