"""The order in which people list numbered names."""

import re
from collections.abc import Iterable


def natural_order(ids: Iterable[str]) -> list[str]:
    """The distinct ids, with numbers compared as numbers: `stim5` before `stim11`."""

    def key(name: str) -> tuple[list[int | str], str]:
        parts = re.split(r"(\d+)", name)
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], name

    return sorted({str(name) for name in ids}, key=key)
