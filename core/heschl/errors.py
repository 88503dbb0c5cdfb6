"""The errors that Heschl raises on purpose. Each message names a cause and a remedy."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class HeschlError(Exception):
    """A mistake that the user can mend. The command line shows it without a traceback."""


class DataUnavailableError(HeschlError):
    """A data set or a model's weights are not on this machine and could not be fetched."""


class NotApplicableError(HeschlError):
    """A benchmark has no meaning for this model. The scorer records that as the result."""


class PluginCodeError(HeschlError):
    """A user's model or a plugin raised. `__cause__` holds its frames."""


class HeschlWarning(UserWarning):
    """Something that the user should know, and that does not stop the run."""


@contextmanager
def blame(what_failed: str, remedy: str = "") -> Iterator[None]:
    """Turn whatever foreign code raises into a `PluginCodeError` that says what was running."""
    try:
        yield
    except HeschlError:
        raise
    except (Exception, SystemExit) as error:  # scripts that parse arguments on import exit
        message = f"{what_failed}: {type(error).__name__}: {error}\n{remedy}"
        raise PluginCodeError(message.strip()) from error


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest names, with a space before it; or nothing."""
    known = list(known)
    nearest = difflib.get_close_matches(name.lower(), known, n=3, cutoff=0.6)
    nearest = nearest or [other for other in known if name.lower() in other.lower()][:3]
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""


def some_of(names: Iterable[object], limit: int = 5) -> str:
    """List a few names for a message, and count the rest."""
    names = list(names)
    shown = ", ".join(str(name) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
