"""The user's own name and tags for a result. Neither is part of its identity."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from heschl.contracts.result import Tag
from heschl.errors import HeschlError


@dataclass(frozen=True)
class Labels:
    """With no name, the model's own is used."""

    name: str = ""
    tags: Mapping[str, Tag] = field(default_factory=dict)

    @classmethod
    def checked(cls, name: str | None, tags: Mapping[str, Any] | None) -> Self:
        """From what the user gave, which may hold the scalars of numpy or torch."""
        if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise HeschlError(f"`name` must be one line of text, not {name!r}.")
        if tags is not None and not (
            isinstance(tags, Mapping) and all(isinstance(key, str) and key for key in tags)
        ):
            raise HeschlError(f'`tags` must be a dict such as {{"step": 100}}, not {tags!r}.')
        return cls(name or "", {key: _plain(key, value) for key, value in (tags or {}).items()})


def _plain(key: str, value: Any) -> Tag:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, str | bool | os.PathLike):
        return str(value)
    if isinstance(value, int | float) and math.isfinite(value):
        return value
    raise HeschlError(f"The tag {key!r} must be text or a finite number, not {value!r}.")
