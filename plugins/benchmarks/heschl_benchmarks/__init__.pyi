from .behaviour.choices import ChoiceBenchmark, Choices
from .brain.responses import ResponseBenchmark

__all__ = ["ChoiceBenchmark", "Choices", "ResponseBenchmark"]
