from .behaviour.choices import ChoiceBenchmark, Choices
from .brain.responses import ResponseBenchmark
from .recordings.signal import Signal
from .spikes.counting import Spikes

__all__ = ["ChoiceBenchmark", "Choices", "ResponseBenchmark", "Signal", "Spikes"]
