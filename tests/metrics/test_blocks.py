from hypothesis import given
from hypothesis import strategies as st

from heschl_metrics.inputs.blocks import blocks_of


@given(st.integers(0, 300), st.integers(0, 50))
def test_blocks_cover_everything_once_and_are_even(count, most):
    blocks = [range(count)[block] for block in blocks_of(count, most)]
    assert [place for block in blocks for place in block] == list(range(count))
    assert all(max(1, len(blocks[-1]) - 1) <= len(block) <= max(1, most) for block in blocks)
