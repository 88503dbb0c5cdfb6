"""Cutting work into blocks that fit in a cache, or in a GPU's memory."""

from itertools import pairwise


def blocks_of(count: int, most: int) -> list[slice]:
    """The fewest blocks of at most `most`.

    They are of even size, since a small last one is slow.
    """
    blocks = -(-count // max(1, most))
    edges = (count * number // max(1, blocks) for number in range(blocks + 1))
    return [slice(start, end) for start, end in pairwise(edges)]
