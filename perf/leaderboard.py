"""The site with 1,000 invented models, beside the same with a tenth as many."""

import shutil
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

from heschl_leaderboard.board.gathering import entries_from
from heschl_leaderboard.published import board_entries
from heschl_leaderboard.site import build
from heschl_leaderboard.site.pages import Pages
from heschl_leaderboard.site.pictures import model_pictures
from perf.measuring import Report, Usage, best_times, empty_home, run_python
from perf.released import released
from tests.support.board import invented_entries, published_results

_SORT = """async () => {
  const started = performance.now();
  document.querySelector('th[data-key="timbre"] button').click();
  await new Promise(painted => requestAnimationFrame(() => setTimeout(painted)));
  return performance.now() - started;
}"""


def first_build(report: Report, site: Path) -> float:
    """The whole command, in a new process and an empty folder."""

    def build_by(run: Callable[..., Usage]) -> None:
        shutil.rmtree(site, ignore_errors=True)
        run("-m", "heschl", "leaderboard", "build", str(site))

    with released() as run_released:
        then, now = best_times(partial(build_by, run_released), partial(build_by, run_python))
    report.under("A first build: times as long as Heschl 0.2.0", now / then, 1.55, f"{now:.1f} s")
    return now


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
        times = {"index.html": [], "large.html": []}
        for file in [*times] * 3:
            page.goto((site / file).as_uri())
            times[file] += [page.evaluate(_SORT) for _ in range(5)]
    few, many = map(statistics.median, times.values())
    label = "Sorting it in Chromium: times as long as the published table"
    report.under(label, many / few, 1.75, f"{many:.0f} ms")


def adding(report: Report, site: Path, whole: float) -> None:
    results = (
        result for (name, _), result in published_results().items() if name == "wav2vec2-base"
    )
    (new,) = entries_from(
        (result.model_copy(update={"model": "new"}) for result in results), "local"
    )
    entries, drawn = [*board_entries(with_local=False), new], []
    (seconds,) = best_times(lambda: drawn.extend(build.build_site(entries, site)), rounds=1)
    allowed = {picture.file for section in model_pictures(new).values() for picture in section}
    context = f"{len(drawn)} drawn, in {seconds / whole:.1f} times a first build's time"
    report.under(
        "Adding a model: other models' figures redrawn", len(set(drawn) - allowed), 1, context
    )


if __name__ == "__main__":
    with Report() as report, empty_home() as home:
        whole = first_build(report, home / "site")
        table(report, home / "site")
        adding(report, home / "site", whole)
