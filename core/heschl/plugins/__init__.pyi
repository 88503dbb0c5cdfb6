from . import registry
from .arguments import parse_arguments, takes_argument
from .loading import BenchmarkLike, metric_for

__all__ = ["BenchmarkLike", "metric_for", "parse_arguments", "registry", "takes_argument"]
