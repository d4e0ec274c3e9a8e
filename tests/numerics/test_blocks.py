import numpy as np
from pytest import approx

from fitbook.numerics.blocks import multiply_in_place, row_blocks


def test_a_product_over_several_blocks_takes_the_matrixs_place():
    random = np.random.default_rng(0)
    matrix = random.normal(size=(50_001, 5))
    right = random.normal(size=(5, 3))
    expected = matrix @ right
    product = multiply_in_place(matrix, right)
    assert len(row_blocks(*matrix.shape)) > 2
    assert np.allclose(product, expected, rtol=0, atol=1e-12)
    assert matrix[-1, :3] == approx(expected[-1])
