"""Data sets: pinned by manifests, fetched on first use, and verified on every use."""

from heschl.data.datasets import fetch, is_at_hand

__all__ = ["fetch", "is_at_hand"]
