"""Gathering all that is wrong with a user's files, so that one run reports it all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from heschl.errors import HeschlError


class ProblemsError(HeschlError):
    """One problem or several."""

    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = list(problems)
        listed = "".join(f"\n- {problem}" for problem in problems)
        super().__init__(
            problems[0] if len(problems) == 1 else f"{len(problems)} problems:{listed}"
        )

    def __reduce__(self) -> tuple[type, tuple[list[str]]]:
        return type(self), (self.problems,)


class Problems(list[str]):
    """Messages, each of which names a cause and a remedy."""

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """An error ends the block, and is added to the list."""
        try:
            yield
        except ProblemsError as error:
            if error.problems != self:
                self.extend(error.problems)
        except HeschlError as error:
            self.append(str(error))

    def raise_any(self) -> None:
        """Stop, if there is a problem."""
        if self:
            raise ProblemsError(list(dict.fromkeys(self)))
