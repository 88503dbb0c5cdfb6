from . import registry
from .arguments import takes_argument
from .loading import BenchmarkLike, metric_for

__all__ = ["BenchmarkLike", "metric_for", "registry", "takes_argument"]
