"""Score models of hearing against human auditory cortex and listeners' behaviour."""

from typing import TYPE_CHECKING

from heschl.lazy import lazy_exports

if TYPE_CHECKING:
    from heschl.api import activations, compare, results, score
    from heschl.audio.sounds import Sound
    from heschl.cards import BenchmarkCard, DatasetCard, MetricCard, ModelCard
    from heschl.comparison import Comparison
    from heschl.contracts.benchmark import Benchmark, Context
    from heschl.contracts.generative import GenerativeModel, NoisePrior, Priors, Recording
    from heschl.contracts.metric import EncodingMetric, EvidenceMetric, Fit, SimilarityMetric
    from heschl.contracts.model import Description, LayerInfo, Model, Pooling, StoredModel
    from heschl.errors import DataUnavailableError, HeschlError, NotApplicableError
    from heschl.evaluation import Estimate, Evaluation
    from heschl.loading import load_benchmark, load_metric, load_model
    from heschl.plugins import (
        BenchmarkEntry,
        CommandEntry,
        DatasetEntry,
        MetricEntry,
        ModelEntry,
        hookimpl,
    )
    from heschl.responses import label_responses
    from heschl.result import Result
    from heschl.sampling import draw_resamples, draw_splits
    from heschl.selection.effects import select, select_families
    from heschl.selection.of_results import select_results
    from heschl.selection.strengths import strengths_of
    from heschl.wrapping.function_model import FunctionModel
    from heschl.wrapping.layer import Layer
    from heschl.wrapping.torch_model import TorchModel

__all__ = [
    "Benchmark",
    "BenchmarkCard",
    "BenchmarkEntry",
    "CommandEntry",
    "Comparison",
    "Context",
    "DataUnavailableError",
    "DatasetCard",
    "DatasetEntry",
    "Description",
    "EncodingMetric",
    "Estimate",
    "Evaluation",
    "EvidenceMetric",
    "Fit",
    "FunctionModel",
    "GenerativeModel",
    "HeschlError",
    "Layer",
    "LayerInfo",
    "MetricCard",
    "MetricEntry",
    "Model",
    "ModelCard",
    "ModelEntry",
    "NoisePrior",
    "NotApplicableError",
    "Pooling",
    "Priors",
    "Recording",
    "Result",
    "SimilarityMetric",
    "Sound",
    "StoredModel",
    "TorchModel",
    "activations",
    "compare",
    "draw_resamples",
    "draw_splits",
    "hookimpl",
    "label_responses",
    "load_benchmark",
    "load_metric",
    "load_model",
    "results",
    "score",
    "select",
    "select_families",
    "select_results",
    "strengths_of",
]

__getattr__ = lazy_exports(__name__, __file__)
