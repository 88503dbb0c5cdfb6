"""What a user may declare about a layer."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class Layer:
    """A layer to score, for when its name alone does not say enough."""

    name: str
    """A submodule's dotted name, or a key of the dict that a function returns."""
    _: KW_ONLY
    time_axis: int | Literal["auto"] | None = "auto"
    """The axis of the output that is time, counting the batch axis; None if there is none."""
    output: int | str | tuple[int | str, ...] | None = None
    """The index or key, or a path of them, that picks a tensor from a tuple or dict."""
    times: int | str | None = None
    """The index or key of the output's item that gives each frame's centre, in seconds."""
    depth: float | None = None
    """By default, the layer's place in the order of execution. Branches may share one."""

    @property
    def path(self) -> tuple[int | str, ...]:
        """The steps that lead to the wanted tensor."""
        if self.output is None:
            return ()
        return self.output if isinstance(self.output, tuple) else (self.output,)

    @property
    def label(self) -> str:
        """The layer's name in results. The network's own output, `""`, is called `output`."""
        return (self.name or "output") + "".join(f"[{step}]" for step in self.path)
