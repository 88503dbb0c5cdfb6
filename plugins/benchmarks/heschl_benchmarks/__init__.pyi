from .brain.responses import ResponseBenchmark

__all__ = ["ResponseBenchmark"]
