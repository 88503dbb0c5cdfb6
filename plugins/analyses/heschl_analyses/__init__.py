"""Plots, and analyses that go beyond a score."""

from typing import TYPE_CHECKING

from heschl.lazy import lazy_exports

if TYPE_CHECKING:
    from heschl_analyses.plots.behaviour import plot_accuracy, plot_confusions, plot_distances
    from heschl_analyses.plots.circuits import plot_circuit, plot_evidence, plot_signal
    from heschl_analyses.plots.cortex import plot_cortex
    from heschl_analyses.plots.findings import plot_probes
    from heschl_analyses.plots.layers import plot_layer_curves
    from heschl_analyses.plots.matrices import plot_matrix
    from heschl_analyses.plots.ripples import plot_ripples
    from heschl_analyses.plots.signatures import plot_brain_ratios, plot_depths, plot_stationarity
    from heschl_analyses.plots.timecourses import plot_lags, plot_timecourse
    from heschl_analyses.plots.training import plot_cut_offs, plot_filters, plot_transfer
    from heschl_analyses.plots.volumes import plot_slices, plot_targets, volume_maps
    from heschl_analyses.probes import probe_layers
    from heschl_analyses.ripples.analysis import ripples_in_model, ripples_in_study
    from heschl_analyses.similarity import layer_similarity, region_similarities, region_similarity
    from heschl_analyses.training.measures import filter_spectra

__all__ = [
    "filter_spectra",
    "layer_similarity",
    "plot_accuracy",
    "plot_brain_ratios",
    "plot_circuit",
    "plot_confusions",
    "plot_cortex",
    "plot_cut_offs",
    "plot_depths",
    "plot_distances",
    "plot_evidence",
    "plot_filters",
    "plot_lags",
    "plot_layer_curves",
    "plot_matrix",
    "plot_probes",
    "plot_ripples",
    "plot_signal",
    "plot_slices",
    "plot_stationarity",
    "plot_targets",
    "plot_timecourse",
    "plot_transfer",
    "probe_layers",
    "region_similarities",
    "region_similarity",
    "ripples_in_model",
    "ripples_in_study",
    "volume_maps",
]

__getattr__ = lazy_exports(__name__, __file__)
