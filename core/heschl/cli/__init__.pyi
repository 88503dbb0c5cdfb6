from . import options, terminal
from .formatting import cells, interval, number
from .runs import Runs, chosen_benchmarks, chosen_models, usual_benchmarks, with_companions
from .standings import show_standings

__all__ = [
    "Runs",
    "cells",
    "chosen_benchmarks",
    "chosen_models",
    "interval",
    "number",
    "options",
    "show_standings",
    "terminal",
    "usual_benchmarks",
    "with_companions",
]
