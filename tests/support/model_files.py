"""Writing users' model files."""

import textwrap
from pathlib import Path

WITNESSES = 4  # the most sounds of a set that an unchanged model is run on again
HEADER = "import numpy as np\nimport torch\nfrom torch import nn\n\nimport heschl\n\n"

STAGED = "from heschl_benchmarks.brain.staged_network import staged_network as load"

# It notes each batch that it hears, so that tests can tell a cache hit from a miss.
COUNTING = """
def features(waves):
    with open("heard.log", "a") as log:
        log.write(f"{waves.shape[1]}\\n" * len(waves))
    return GAIN * np.stack([waves.std(axis=1), np.abs(waves).max(axis=1)], axis=1)

def load(offset: float = 0):
    return heschl.FunctionModel(lambda waves: features(waves) + offset, 16_000)
"""


def write(path, source, header=HEADER):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header + textwrap.dedent(source))
    return str(path)


def write_counting(path, gain=1):
    return write(path, f"GAIN = {gain}\n{COUNTING}")


def sounds_heard(folder=".", samples=8_000):
    """How many test sounds the counting model has been run on. Probes have other lengths."""
    log = Path(folder) / "heard.log"
    return log.read_text().split().count(str(samples)) if log.exists() else 0
