"""The site with 1,000 invented models, beside the same with a tenth as many."""

import shutil
from pathlib import Path

from heschl_leaderboard.site.model_pictures import model_pictures
from playwright.sync_api import sync_playwright

from heschl_leaderboard.board.gathering import entries_from
from heschl_leaderboard.published import board_entries
from heschl_leaderboard.site import build
from heschl_leaderboard.site.pages import Pages
from perf.measuring import Report, best_times, empty_home
from tests.support.board import invented_entries, published_results

_SORT = """async () => {
  const started = performance.now();
  document.querySelector('th[data-key="timbre"] button').click();
  await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - started;
}"""


def table(report: Report, site: Path) -> None:
    entries = invented_entries({f"model {number}": 0.2 + number / 2_000 for number in range(1_000)})
    small, large = best_times(
        lambda: Pages(entries[::10]).texts()["index.html"](),
        lambda: (site / "large.html").write_text(Pages(entries).texts()["index.html"](), "utf-8"),
        rounds=1,
    )
    report.under(
        "Building the table of 1,000 models, s", large, 60, f"{large / small:.0f} times that of 100"
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        times = []
        for file in ("index.html", "large.html"):
            page.goto((site / file).as_uri())
            times.append(sorted(page.evaluate(_SORT) for _ in range(5))[2])
    report.under(
        "Sorting it in Chromium, ms",
        times[1],
        100,
        f"{times[1] / times[0]:.1f} times the published table",
    )


def adding(report: Report, site: Path, whole: float) -> None:
    results = (
        result for (name, _), result in published_results().items() if name == "wav2vec2-base"
    )
    (new,) = entries_from(
        (result.model_copy(update={"model": "new"}) for result in results), "local"
    )
    entries, drawn = [*board_entries(with_local=False), new], []
    (seconds,) = best_times(lambda: drawn.extend(build.build_site(entries, site)), rounds=1)
    allowed = {picture.file for own in model_pictures(new).values() for picture in own}
    allowed |= {picture.file for picture in Pages(entries)._overview}
    context = f"{len(drawn)} drawn, in {seconds / whole:.0%} of a whole build's time"
    report.under(
        "Adding a model: other models' figures redrawn", len(set(drawn) - allowed), 1, context
    )


if __name__ == "__main__":
    with Report() as report, empty_home() as home:
        published = board_entries(with_local=False)
        (whole,) = best_times(lambda: build.build_site(published, home / "site"), rounds=1)
        table(report, home / "site")
        adding(report, home / "site", whole)
