"""Downloading one file, with retries for the failures that may pass."""

import logging
import shutil
import time
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch
import requests
from urllib3.exceptions import MaxRetryError

from heschl.data.manifest import DataFile
from heschl.io.writing import write_error

RETRY_WAITS = (0.5, 2.0, 5.0)
_CONNECT_SECONDS, _READ_SECONDS = 5, 30
_TRANSIENT_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)

pooch.get_logger().setLevel(logging.WARNING)  # it would announce every file


class DownloadError(Exception):
    """A file could not be downloaded. The message says why."""


def download(file: DataFile, destination: Path) -> None:
    """Download a file. pooch moves it into place only once its checksum is right."""
    downloader = pooch.HTTPDownloader(timeout=(_CONNECT_SECONDS, _READ_SECONDS), chunk_size=2**16)
    for wait in (*RETRY_WAITS, None):
        try:
            pooch.retrieve(
                file.url, file.sha256, destination.name, destination.parent, downloader=downloader
            )
            _follow_umask(destination)
        except (requests.RequestException, ValueError) as error:
            reason, may_pass = _explain(error)
            if wait is None or not may_pass:
                raise DownloadError(f"{reason} ({file.url})") from error
            time.sleep(wait)
        except OSError as error:
            raise write_error(destination, error) from error
        else:
            return


def _follow_umask(path: Path) -> None:
    """pooch's files are for their owner alone, whatever the umask, and a lab shares its data."""
    with TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        (example := Path(folder, "new")).touch()
        shutil.copymode(example, path)


def _explain(error: Exception) -> tuple[str, bool]:
    """What went wrong, and whether trying again could help."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered {status}", status >= 500 or status in _TRANSIENT_STATUSES
    if not isinstance(error, requests.RequestException):  # pooch's ValueError
        return "the download has the wrong checksum", True
    if isinstance(error, ValueError):
        return "its URL is not valid", False
    # requests wraps a failure to connect at all, and no later one, in urllib3's MaxRetryError.
    if error.args and isinstance(error.args[0], MaxRetryError):
        return "the server could not be reached", False
    return "the connection was cut", True
