"""Reading 3,000 stored results, a table with many cells that are not numbers, and a long one."""

import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import heschl
from heschl import HeschlError
from heschl.io import Table, home
from heschl.scoring import store
from heschl_leaderboard.published import FOLDER
from perf.measuring import Report, best_times, empty_home, run_python
from perf.scaling import write_noises

_RESULTS = 3_000
_PLAIN_READING = """
import json, pathlib, sys, pandas
files = pathlib.Path(sys.argv[1]).glob("*/*.json")
pandas.DataFrame([json.loads(file.read_bytes()) for file in files])
"""


def fill_store() -> None:
    """With the published results, again and again under other names."""
    published = store.stored_results(FOLDER)
    for number in range(_RESULTS):
        turn, result = number // len(published), published[number % len(published)]
        name = f"{result.model} {turn}"
        origin = result.provenance.model_copy(update={"model_fingerprint": name, "reference": name})
        card = result.model_card.model_copy(update={"name": name})
        update = {"model": name, "key": f"{number:016x}", "provenance": origin, "model_card": card}
        copy = result.model_copy(update=update)
        path = store.path_of(copy, home.results_folder())
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(copy.model_dump_json(), "utf-8")


def results(report: Report) -> None:
    calls = {
        "`heschl.results()`": ("-c", "import heschl; heschl.results()"),
        "`leaderboard show`": ("-m", "heschl", "leaderboard", "show"),
    }
    with empty_home():
        fill_store()
        plainly = partial(run_python, "-c", _PLAIN_READING, str(home.results_folder()))
        for label, arguments in calls.items():
            ours, theirs = best_times(partial(run_python, *arguments), plainly)
            label += f" on {_RESULTS:,} results: times as long as `json` and pandas"
            report.under(label, ours / theirs, 1.25, f"{ours:.1f} s")
            report.under("The same, GB", run_python(*arguments).gigabytes, 0.5)


def tables(report: Report) -> None:
    def read(path: Path) -> None:
        table = Table(path, ["stimulus_id"])
        with suppress(HeschlError):
            table.numbers(table.numeric_columns([0]))

    rng = np.random.default_rng(0)
    clean = rng.normal(size=(500, 2_000)).round(5).astype(str)
    is_spoilt = rng.random(clean.shape) < 0.2
    with tempfile.TemporaryDirectory() as scratch:
        paths = {cell: Path(scratch, f"{len(cell)}.csv") for cell in ("0.5", "", "bad trial")}
        for cell, path in paths.items():
            rows = enumerate(np.where(is_spoilt, cell, clean).tolist())
            header = ["stimulus_id", *(f"v{number}" for number in range(clean.shape[1]))]
            lines = [header, *([f"s{number}", *row] for number, row in rows)]
            path.write_text("\n".join(map(",".join, lines)), "utf-8")
        plain, *spoilt = best_times(*(partial(read, path) for path in paths.values()))
    for kind, seconds in zip(("empty", "words"), spoilt, strict=True):
        report.under(
            f"A table with a fifth of its cells {kind}: times a clean one", seconds / plain, 2
        )


def spikes(report: Report) -> None:
    """From a row for each spike to counts in bins. pandas only parses the text."""
    rng, count = np.random.default_rng(0), 500_000
    with tempfile.TemporaryDirectory() as scratch:
        table, study = Path(scratch, "spikes.csv"), Path(scratch, "study.toml")
        columns = {
            "unit": rng.integers(64, size=count),
            "stimulus_id": rng.choice(write_noises(Path(scratch, "sounds"), 40, 2), count),
            "trial": rng.integers(20, size=count),
            "spike_time": rng.uniform(0, 1.99, count).round(5),
        }
        pd.DataFrame(columns).to_csv(table, index=False)
        study.write_text('stimuli = "sounds"\nspikes = "spikes.csv"')
        report.require("the table", heschl.load_benchmark(study).responses().sum() == count)
        ours, theirs = best_times(
            lambda: heschl.load_benchmark(study).responses(), lambda: pd.read_csv(table)
        )
    context = f"{ours / theirs:.0f} times as long as pandas takes to parse it"
    report.under("A table of 500,000 spikes, read, checked and counted, s", ours, 2, context)


if __name__ == "__main__":
    with Report() as report:
        results(report)
        tables(report)
        spikes(report)
