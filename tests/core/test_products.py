import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from heschl.products import QuickLinearLayers, product


@given(st.integers(100, 300), st.booleans(), st.booleans(), st.integers(1, 2))
def test_a_product_is_the_same_however_its_matrices_lie_in_memory(size, flip_a, flip_b, step):
    a, b = torch.randn(2, 2 * size, 2 * size, generator=torch.Generator().manual_seed(size))
    a, b = (a.T if flip_a else a)[::step, 1:], (b.T if flip_b else b)[1:, ::step]
    np.testing.assert_allclose(product(a, b), a.double() @ b.double(), atol=2e-4)


def test_linear_layers_give_what_they_did_and_keep_their_gradients():
    layer, frames = torch.nn.Linear(256, 256), torch.randn(3, 256, 100).mT
    with QuickLinearLayers():
        assert layer(frames).requires_grad
        with torch.inference_mode():
            quick = layer(frames)
    np.testing.assert_allclose(quick, layer(frames).detach(), atol=1e-5)
