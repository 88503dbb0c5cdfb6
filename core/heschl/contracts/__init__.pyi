from .cards import NOT_STATED, Card, Title
from .entries import RuleEntry, Transform, import_factory, module_of
from .evaluation import FEWEST_SUBJECTS, Z_95, critical_value
from .metric import HeldOutRun
from .model import MEAN, MEAN_ABS, Activations, Waves, relative_depths
from .responses import (
    REGION_SEPARATOR,
    average_repetitions,
    design_of,
    in_stimulus_order,
    one_for_each_audio,
    responses_to,
    with_audio,
)
from .sampling import (
    BOOTSTRAP_RESAMPLES,
    Half,
    Resamples,
    Split,
    bootstrap_counts,
    generator_for,
    measured_then_resampled,
    small_sample_stretch,
)

__all__ = [
    "BOOTSTRAP_RESAMPLES",
    "FEWEST_SUBJECTS",
    "MEAN",
    "MEAN_ABS",
    "NOT_STATED",
    "REGION_SEPARATOR",
    "Z_95",
    "Activations",
    "Card",
    "Half",
    "HeldOutRun",
    "Resamples",
    "RuleEntry",
    "Split",
    "Title",
    "Transform",
    "Waves",
    "average_repetitions",
    "bootstrap_counts",
    "critical_value",
    "design_of",
    "generator_for",
    "import_factory",
    "in_stimulus_order",
    "measured_then_resampled",
    "module_of",
    "one_for_each_audio",
    "relative_depths",
    "responses_to",
    "small_sample_stretch",
    "with_audio",
]
