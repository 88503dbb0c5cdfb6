"""Every page can be read, on a phone and on a desktop."""

import re
import shutil
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

import heschl
from heschl.plugins import registry
from heschl_leaderboard.site.pages import Pages
from heschl_leaderboard.submissions.limits import Limits
from tests.support.board import invented_entries, published_results

LEAST_PIXELS = 10
WIDTHS = (320, 420, 800, 1280)
# The size of each text as it is drawn, and the width of each picture.
SIZES = """() => {
  for (const details of document.querySelectorAll("details")) details.open = true;
  const texts = {}, walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const holder = walker.currentNode.parentElement, words = walker.currentNode.data.trim();
    if (!words || !holder.checkVisibility()) continue;
    const matrix = holder.getScreenCTM?.() ?? { a: 1, b: 0 };
    const size = parseFloat(getComputedStyle(holder).fontSize) * Math.hypot(matrix.a, matrix.b);
    texts[size] = words;
  }
  const pictures = [...document.querySelectorAll("figure img")];
  return [texts, pictures.map((picture) => [picture.src, picture.width])];
}"""


@cache
def smallest_share(address):
    """A picture's smallest text, as a share of its width."""
    svg = Path(url2pathname(urlsplit(address).path)).read_text()
    sizes = re.findall(r'<text style="[^"]*?([\d.]+)px', svg)
    assert len(sizes) == svg.count("<text") > 0
    return min(map(float, sizes)) / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])


def too_small(page):
    texts, pictures = page.evaluate(SIZES)
    sizes = [(float(size), words) for size, words in texts.items()]
    sizes += [(width * smallest_share(address), address) for address, width in pictures]
    return [(size, words) for size, words in sizes if size < LEAST_PIXELS]


@pytest.mark.verify
def test_no_text_on_any_page_is_under_ten_pixels(page, published_site):
    shutil.copytree(published_site / "static", "server/static")
    of_server = Pages(invented_entries({"net": 0.5}), Limits()).texts()
    for name in ("submit.html", "submissions.html"):
        Path("server", name).write_text(of_server[name](), "utf-8")
    for file in (*published_site.rglob("*.html"), *Path("server").absolute().glob("*.html")):
        page.goto(file.as_uri())
        if file.name == "compare.html":
            expect(page.locator("#curves .chart").first).to_be_visible()
        is_alike = file.parent.name == "models" and file.stem not in ("mel", "wav2vec2-base")
        for width in WIDTHS[:1] if is_alike else WIDTHS:
            page.set_viewport_size({"width": width, "height": 800})
            assert not too_small(page), (file.name, width)


@pytest.mark.parametrize(
    "fault",
    [
        "small { font-size: 9px }",
        ".chart { min-width: 0; width: 200px }",
        "figure img { min-width: 0; width: 250px }",
        ".chart text { scale: .5 }",
    ],
)
def test_small_text_is_noticed_wherever_it_is(visit, fault):
    page = visit("models/wav2vec2-base.html")
    page.add_style_tag(content=fault)
    assert too_small(page)


def test_confusions_fit_a_phone_one_to_a_card_and_in_words(visit, page):
    page.set_viewport_size({"width": 360, "height": 740})
    cards = visit("models/wav2vec2-base.html").locator("figure.confusions")
    assert [card.locator("table").count() for card in cards.all()] == [1] * 6
    for frame in cards.locator(".across").all():
        assert frame.evaluate("frame => frame.scrollWidth <= frame.clientWidth")
    detail = published_results()["wav2vec2-base", "vowel-confusion"].detail
    words = list(map(heschl.load_benchmark("vowel-confusion").class_label, detail["answer"].values))
    assert words[:2] == ["heed", "hid"]
    for card, whose in zip(cards.filter(has_text="Vowels").all(), ("human", "model"), strict=True):
        assert card.locator("th").all_inner_texts() == 2 * words
        shown = card.locator("tbody td").all_inner_texts()
        assert shown == [f"{100 * share:.0f}" for share in detail[whose].values.ravel()]
    expect(page.locator("a:has(img[src*=figures])")).to_have_count(0)  # a tap would shrink it


@pytest.mark.parametrize(
    ("benchmark", "label"),
    [
        ("vowel-confusion", r"[a-z']{3,}, by (man|woman|boy|girl) \d+"),
        ("emotion-confusion", r"[a-z]+, by actor \d+"),
    ],
)
def test_the_hardest_recordings_are_named_in_words(benchmark, label):
    (entry,) = (figure for figure in registry.installed().figures if figure.name == "hardest")
    figure, *_ = entry.draw([published_results()["mel", benchmark]])
    labels = [text.get_text() for ax in figure.axes for text in ax.get_yticklabels()]
    assert len(labels) == 20
    assert all(re.fullmatch(label, text) for text in labels)


@pytest.mark.parametrize(
    ("width", "address"), [(360, ""), (900, ""), (1280, ""), (1280, "?unranked=1"), (1920, "")]
)
def test_the_headings_stay_in_view_and_hidden_columns_are_offered(visit, page, width, address):
    page.set_viewport_size({"width": width, "height": 700})
    visit(f"index.html{address}")
    page.locator("#models tr").nth(15).evaluate("row => row.scrollIntoView()")
    expect(page.locator("#headings .chosen")).to_be_in_viewport(ratio=0.99)
    page.wait_for_function(
        "Math.abs(document.querySelector('thead').getBoundingClientRect().y) < 3"
    )
    last, further = page.locator("#headings th:visible").last, page.locator("#further")
    box = last.bounding_box()
    if box["x"] + box["width"] <= width:
        expect(further).to_be_hidden()
        return
    expect(further).to_contain_text("more column")
    further.click()
    page.wait_for_function("document.querySelector('.scroll').scrollLeft > 20")
    page.locator(".scroll").evaluate("frame => frame.scrollLeft = frame.scrollWidth")
    expect(further).to_contain_text("First columns")
