"""Heschl 0.2.0 as a peer, out of git's history, for the commands that no other library has."""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from perf.measuring import Usage, run_python

_COMMIT = "cef76b1"


@contextmanager
def released() -> Iterator[Callable[..., Usage]]:
    """A `run_python` that finds that release, with an empty home of its own."""
    archive = subprocess.check_output(["git", "archive", _COMMIT], cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(scratch, filter="data")
        project = tomllib.loads(Path(scratch, "pyproject.toml").read_text())
        packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
        run = partial(
            run_python,
            PYTHONPATH=os.pathsep.join(str(Path(scratch, package).parent) for package in packages),
            HESCHL_HOME=str(Path(scratch, "home")),
        )
        if not run("-c", "import heschl; print(heschl.__file__)").output.startswith(scratch):
            sys.exit("The installed Heschl hides the release that is its peer.")
        yield run
