"""A lab's own behaviour: choices, rated dissimilarities and triplets."""

from heschl import FigureEntry

MARGINS = FigureEntry(
    "margins",
    "The triplets, from those that the model finds closest to call to those that it finds "
    "clearest.",
    f"{__name__}.figures:margins",
    lambda result: result.benchmark_card.compares == "choices",
    each_model=True,
    heading="Beside listeners",
)
