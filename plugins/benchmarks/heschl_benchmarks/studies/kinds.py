"""The benchmarks that a study file gives. No data are read, and faults wait for the run."""

import os
from pathlib import Path

from heschl import BenchmarkEntry, HeschlError
from heschl.errors import Problems
from heschl.io import file_and_part, validated
from heschl_benchmarks.studies.study_file import CardKeys, study_keys

_HIERARCHY = "hierarchy"


def study_entry(reference: str) -> BenchmarkEntry | None:
    """For `study.toml`, or `study.toml#hierarchy`. A circuit's own file is not one."""
    path, part = file_and_part(Path(reference).expanduser())
    fields = study_keys(path)
    if fields.keys() & {"connections", "drives", "modulates"}:
        return None
    keys, options = validated(CardKeys, fields, path, Problems()), {"path": path.absolute()}
    source = os.path.abspath(path)  # noqa: PTH100 (it drops "..", and leaves links alone)
    if "subjects" in fields:
        from heschl_benchmarks.circuits.cards import CIRCUIT_CARD

        card = keys.card(path, **CIRCUIT_CARD)
        return BenchmarkEntry(
            card, "heschl_benchmarks.circuits.own_data:OwnData", options, source=source
        )
    if "runs" in fields:
        card = keys.card(path, default_metric="cka")
        return BenchmarkEntry(
            card, "heschl_benchmarks.continuous.study:ContinuousStudy", options, source=source
        )
    if "timecourse" in fields:
        card = keys.card(path, default_metric="lagged-ridge", compares="time courses")
    else:
        card = keys.card(path)
    has_hierarchy = "primary" in fields and "timecourse" not in fields
    if not part:
        companions = (f"{reference}#{_HIERARCHY}",) if has_hierarchy else ()
        factory = "heschl_benchmarks.studies.study:Study"
        return BenchmarkEntry(card, factory, options, companions=companions, source=source)
    if part != _HIERARCHY or not has_hierarchy:
        raise HeschlError(
            f"{path} has no #{part}. A study with `primary` regions and no time course has "
            f"#{_HIERARCHY}."
        )
    signature = {
        "name": f"{card.name}-{_HIERARCHY}",
        "description": "How much deeper a layer the other regions prefer than the primary ones.",
        "ranked": False,
        "ceiling": None,
        "metric_kinds": (),
        "shows_control": True,
    }
    factory = "heschl_benchmarks.studies.study:StudyHierarchy"
    return BenchmarkEntry(
        card.model_copy(update=signature), factory, options, source=f"{source}#{_HIERARCHY}"
    )
