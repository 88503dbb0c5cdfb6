"""Names that are imported on first use, so that listing plugins imports no torch."""

import ast
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def lazy_exports(package: str, init_file: str) -> Callable[[str], Any]:
    """Make a package's `__getattr__` from the imports under its `if TYPE_CHECKING:`.

    Type checkers and the running program then read one list. Submodules are found too.
    """
    blocks = (at for at in ast.parse(Path(init_file).read_bytes()).body if isinstance(at, ast.If))
    homes = {
        alias.name: statement.module
        for block in blocks
        for statement in block.body
        if isinstance(statement, ast.ImportFrom) and statement.module
        for alias in statement.names
    }

    def find(name: str) -> Any:
        if name in homes:
            return getattr(import_module(homes[name]), name)
        if not name.startswith("_") and find_spec(f"{package}.{name}"):
            return import_module(f"{package}.{name}")
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
