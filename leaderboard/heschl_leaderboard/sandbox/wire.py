"""Messages between the server and the sandbox: JSON and safetensors, which cannot carry code."""

import json
from typing import IO, Any

import numpy as np
from safetensors.numpy import load, save

from heschl import HeschlError
from heschl.contracts import Activations

_LENGTH_BYTES = 8
_MOST_HEADER_BYTES = 10**7
_MOST_ARRAY_BYTES = 512 * 10**6


def send(pipe: IO[bytes], header: dict[str, Any], arrays: Activations | None = None) -> None:
    """Write one message."""
    plain = {
        name: np.ascontiguousarray(values, np.float32) for name, values in (arrays or {}).items()
    }
    for part in (json.dumps(header).encode(), save(plain)):
        pipe.write(len(part).to_bytes(_LENGTH_BYTES, "little"))
        pipe.write(part)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[dict[str, Any], Activations]:
    """Read one message. Raises `EOFError` if the other side has gone."""
    header = dict(json.loads(_part(pipe, _MOST_HEADER_BYTES)))
    return header, load(_part(pipe, _MOST_ARRAY_BYTES))


def _part(pipe: IO[bytes], most: int) -> bytes:
    length = int.from_bytes(_exactly(pipe, _LENGTH_BYTES), "little")
    if length > most:
        raise HeschlError(f"The model's answer is over the limit of {most:,} bytes.")
    return _exactly(pipe, length)


def _exactly(pipe: IO[bytes], length: int) -> bytes:
    content = pipe.read(length)
    if len(content) < length:
        raise EOFError
    return content
