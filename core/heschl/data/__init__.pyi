from .datasets import fetch, is_at_hand
from .manifest import read_manifest

__all__ = ["fetch", "is_at_hand", "read_manifest"]
