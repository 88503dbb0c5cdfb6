"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest

from heschl.plugins.registry import installed

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(sh|python|toml|csv)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def with_examples():
    for page in PAGES:
        examples = "".join(code for _, code in BLOCK.findall(page.read_text()))
        marks = []
        if "wav2vec2" in examples:
            marks += [pytest.mark.pretrained("wav2vec2-base")]
            marks += [pytest.mark.data("natsound165", "nh2015", "nh2022", "digits")]
        if "attention-fmri" in examples:
            marks += [pytest.mark.data("dcm-attention")]
        if "permuted:wav2vec2" in examples:
            marks += [pytest.mark.verify]
        if examples:
            yield pytest.param(page, marks=marks, id=page.name)


@pytest.mark.parametrize("page", list(with_examples()))
def test_the_examples_run(page, cli, request):
    if "leaderboard build" in page.read_text():  # its figures need not be drawn again
        shutil.copytree(request.getfixturevalue("published_site"), "site")
    for language, code in BLOCK.findall(page.read_text()):
        if language == "sh":
            for program, *arguments in (
                shlex.split(line, comments=True) for line in code.splitlines()
            ):
                if program == "make":
                    assert f"\n{arguments[0]}:" in (ROOT / "Makefile").read_text()
                else:
                    assert program == "heschl"
                    assert cli(*arguments).out
        elif file := re.match(r"# (\w+\.(py|toml|csv))\n", code):
            Path(file[1]).write_text(code.removeprefix(file[0]))
        elif language != "python":
            assert tomllib.loads(code)
        else:
            exec(code, {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_benchmark_is_described():
    page = (ROOT / "docs" / "benchmarks.md").read_text()
    assert [name for name in installed().benchmarks.names() if f"`{name}`" not in page] == []
