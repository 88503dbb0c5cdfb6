"""The built-in figures, and the results that each is for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from heschl import FigureEntry

if TYPE_CHECKING:
    from heschl import Result

_PLOTS = "heschl_analyses.plots"
_BY_LAYER = "The score with each layer forced. With up to six models, bands are 95% intervals."
_ON_CORTEX = (
    "Each fMRI component's value is painted on its whole region, which the top row names. "
    "The first eight models are drawn."
)


def built_in() -> list[FigureEntry]:
    """In the order of a model's page."""
    on_cortex = {"heading": "On the cortex", "uses_detail": False}
    by_layer = {"heading": "Layer by layer", "uses_detail": False}
    signature = {"heading": "Hierarchy and stationarity", "uses_detail": False}
    listeners = {"heading": "Beside listeners"}
    own: dict[str, Any] = {"each_model": True}
    grouped = ("nh2015-components", "nh2022-electrodes")
    return [
        _entry(
            "side-by-side",
            "scores:group_figure",
            _is_scored_on_sounds,
            caption="Bars are 95% intervals. Models that share a letter are not distinguishable.",
            uses_detail=False,
        ),
        _entry(
            "cortex",
            "components:component_figure",
            _has_components,
            caption=_ON_CORTEX,
            uses_detail=False,
        ),
        _entry("scores", None, ("nh2015-components",), "cortex_scores", **on_cortex),
        _entry("best-depths", None, ("roi-hierarchy",), "cortex_depths", **on_cortex),
        _entry(
            "layers",
            "layers:layer_figure",
            _has_layer_scores,
            "layer_curves",
            caption=_BY_LAYER,
            **by_layer,
        ),
        _entry("groups", None, grouped, "group_curves", **by_layer),
        _entry("depths", "signatures:depth_figure", _is_hierarchy, "depths", **signature),
        _entry(
            "ratios", "signatures:stationarity_figure", ("stationarity",), "ratios", **signature
        ),
        _entry(
            "confusions",
            "behaviour:confusion_figure",
            ("genre-confusion",),
            "confusions",
            **listeners,
            **own,
        ),
        _entry(
            "accuracy", "behaviour:accuracy_figure", ("words-in-noise",), "accuracy", **listeners
        ),
        _entry("distances", "behaviour:distance_figure", _has_distances, **own),
        _entry("responses", "timecourses:response_figure", _has_time_courses, **own),
        _entry("lags", "timecourses:lag_figure", _has_time_courses, **own),
        _entry("maps", "volumes:map_figure", _has_volumes, **own),
        _entry("surface", "surfaces:surface_figure", _has_surfaces, **own),
        _entry("targets", "targets:target_figure", _has_own_targets, **own),
        _entry(
            "response-functions",
            "response_functions:response_function_figure",
            _is_recording,
            **own,
        ),
        _entry("scalp", "response_functions:scalp_figure", _has_scalp, **own),
        _entry(
            "evidence",
            "circuits:evidence_figure",
            _is_circuit,
            "evidence",
            heading="Circuits",
            uses_detail=False,
        ),
        _entry(
            "strengths",
            "circuits:circuit_figure",
            _is_circuit,
            "strengths",
            heading="Circuits",
            **own,
        ),
        _entry("signal", "circuits:signal_figure", _is_circuit, **own),
    ]


def _entry(
    name: str,
    factory: str | None,
    applies: tuple[str, ...] | Callable[[Result], bool],
    panels: str | None = None,
    **more: Any,
) -> FigureEntry:
    """Each of these is on the site as its panels, or not at all."""
    whole, small = factory and f"{_PLOTS}.{factory}", panels and f"{_PLOTS}.panels:{panels}"
    return FigureEntry(
        name, more.pop("caption", ""), whole, applies, panels=small, **{"heading": "", **more}
    )


def _has_layer_scores(result: Result) -> bool:
    return result.has_layer_scores


def _is_scored_on_sounds(result: Result) -> bool:
    return result.score is not None and not _is_circuit(result)


def _has_components(result: Result) -> bool:
    from heschl_analyses.component_regions import COMPONENTS

    has_values = any(value is not None for value in result.groups.values())
    is_of_them = "nh2015" in result.benchmark_card.datasets and tuple(result.groups) == COMPONENTS
    return is_of_them and has_values


def _is_hierarchy(result: Result) -> bool:
    from heschl_analyses.plots.measures import is_hierarchy

    return is_hierarchy(result)


def _has_time_courses(result: Result) -> bool:
    return result.benchmark_card.compares == "time courses"


def _is_circuit(result: Result) -> bool:
    return result.benchmark_card.domain == "circuit"


def _has_distances(result: Result) -> bool:
    return result.benchmark == "timbre" or result.benchmark_card.compares == "distances"


def _is_recording(result: Result) -> bool:
    return result.benchmark_card.compares == "recordings"


def _has_scalp(result: Result) -> bool:
    from heschl_analyses.plots.response_functions import has_scalp

    return _is_recording(result) and has_scalp(result)


def _has_volumes(result: Result) -> bool:
    return _has_attribute(result, "volume_shape")


def _has_surfaces(result: Result) -> bool:
    return _has_attribute(result, "surface_")


def _has_attribute(result: Result, start: str) -> bool:
    return bool(result.provenance.source) and any(
        name.startswith(start) for name in result.detail.attrs
    )


def _has_own_targets(result: Result) -> bool:
    if not result.provenance.source or _has_volumes(result) or _has_surfaces(result):
        return False
    return "score" in result.detail and "target" in result.detail.dims
