"""Plots, and analyses that go beyond a score."""

from typing import TYPE_CHECKING

from heschl.lazy import lazy_exports

if TYPE_CHECKING:
    from heschl_analyses.plots.behaviour import plot_accuracy, plot_confusions, plot_distances
    from heschl_analyses.plots.cortex import plot_cortex
    from heschl_analyses.plots.findings import plot_probes
    from heschl_analyses.plots.layers import plot_layer_curves
    from heschl_analyses.plots.matrices import plot_matrix
    from heschl_analyses.plots.signatures import plot_brain_ratios, plot_depths, plot_stationarity
    from heschl_analyses.probes import probe_layers
    from heschl_analyses.similarity import layer_similarity, region_similarity

__all__ = [
    "layer_similarity",
    "plot_accuracy",
    "plot_brain_ratios",
    "plot_confusions",
    "plot_cortex",
    "plot_depths",
    "plot_distances",
    "plot_layer_curves",
    "plot_matrix",
    "plot_probes",
    "plot_stationarity",
    "probe_layers",
    "region_similarity",
]

__getattr__ = lazy_exports(__name__, __file__)
