"""Imports resolve, and make no cycle, even inside a function or for type checkers."""

import tomllib
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[2]
SETTINGS = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.mark.parametrize("script", sorted(path.stem for path in ROOT.glob("perf/[a-z]*.py")))
def test_each_script_of_make_perf_finds_what_it_imports(script):
    """They take too long to be run here."""
    assert import_module(f"perf.{script}").__doc__


def test_no_modules_import_each_other():
    graph = grimp.build_graph(*SETTINGS["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # a CycleError names the modules
    assert order.index("heschl.errors") < order.index("heschl.api")
