"""Progress reports. Library code announces tasks; the command line decides how they look."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

Advance = Callable[[int], None]
Reporter = Callable[[str, int], AbstractContextManager[Advance]]
Item = TypeVar("Item")

_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@contextmanager
def reporting_to(reporter: Reporter) -> Iterator[None]:
    """Show the tasks that start inside the block.

    Args:
        reporter: Takes a task's description and steps, and gives a block in which to advance it.
    """
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def task(description: str, steps: int) -> AbstractContextManager[Advance]:
    """Announce a task. The block gets a function to call with each number of steps done.

    Args:
        description: What is being done.
        steps: How many steps it has.

    Returns:
        The block.
    """
    reporter = _reporter.get()
    return reporter(description, steps) if reporter else nullcontext(lambda _done: None)


def track(items: Sequence[Item], description: str) -> Iterator[Item]:
    """Iterate, as one task with a step an item.

    Args:
        items: The items.
        description: What is being done.

    Yields:
        Each item.
    """
    with task(description, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
