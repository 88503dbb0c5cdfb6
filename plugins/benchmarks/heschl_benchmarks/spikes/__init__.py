"""Spike times of single neurons, from a table or from NWB."""

from heschl import FigureEntry

RASTER = FigureEntry(
    "raster",
    "The spikes of the neuron with the median score, and its measured and predicted rates.",
    f"{__name__}.raster:raster",
    lambda result: result.benchmark_card.compares == "spike counts" and result.score is not None,
    each_model=True,
    heading="Single neurons",
)
