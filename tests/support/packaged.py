"""The weights that ship in other makers' packages."""

from heschl import DataUnavailableError
from heschl_models.packaged.catalogue import WEIGHTS
from tests.conftest import unavailable


def require_weights(name):
    """Skip, or in CI fail, if this model's package is not installed."""
    try:
        if name in WEIGHTS:
            WEIGHTS[name].path()
    except DataUnavailableError as error:
        unavailable(str(error))
