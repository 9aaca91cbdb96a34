import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from facecore._kernels.passes.means import column_means
from facecore._kernels.products.cross_bytes import cross_product
from facecore._kernels.products.gram import add_scatter, gram_matrix
from facecore._kernels.products.gram_bytes import has_byte_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.products.projection import Projector, combine_rows
from facecore._kernels.runtime.matrix import Centered
from tests.reference import assert_close, centered, large, random_rows

CASES = [(np.uint8, 1e-13), (np.float32, 2e-6), (np.float64, 1e-13)]
SHAPES = [(2, 1), (7, 33), (49, 1027), (601, 61), *large((130, 8200), (463, 4131))]
sizes = st.integers(1, 150)


@pytest.mark.parametrize(("dtype", "tolerance"), CASES)
@pytest.mark.parametrize("shape", SHAPES)
def test_gram_matrix(shape, dtype, tolerance):
    rows = random_rows(shape, dtype)
    exact = centered(rows)
    assert_close(gram_matrix(rows, column_means(rows), dtype), np.triu(exact @ exact.T), tolerance)


@pytest.mark.parametrize(("dtype", "tolerance"), CASES)
@pytest.mark.parametrize("shape", SHAPES)
def test_scatter_matrix(shape, dtype, tolerance):
    rows = random_rows(shape[::-1], dtype)
    scatter, exact = np.zeros((shape[0], shape[0])), centered(rows)
    add_scatter(scatter, rows, column_means(rows), dtype)
    assert_close(np.triu(scatter), np.triu(exact.T @ exact), tolerance)


@pytest.mark.parametrize("extreme", [0, 255])
def test_long_extreme_bytes_neither_overflow_nor_cancel(extreme):
    rows = np.full((5, 140_001), extreme, np.uint8)
    rows[np.arange(5), np.arange(5)] ^= 1
    exact = centered(rows)
    assert_close(gram_matrix(rows, column_means(rows), np.float32), np.triu(exact @ exact.T), 1e-13)
    tall, scatter = np.ascontiguousarray(rows.T), np.zeros((5, 5))
    add_scatter(scatter, tall, column_means(tall), np.float32)
    assert_close(np.triu(scatter), np.triu(centered(tall).T @ centered(tall)), 1e-10)
    axes = np.ones((2, rows.shape[1]), np.float32) * np.float32([[1], [-1]])
    projected = Projector(axes, np.full(rows.shape[1], 128.0))(rows, np.float32)
    assert_close(projected, (rows - 128.0) @ axes.T, 1e-6)


@given(sizes, sizes, st.integers(1, 700), st.sampled_from(CASES), st.booleans(), st.booleans())
def test_matmul(m, n, depth, case, flip_a, flip_b):
    a = random_rows((depth, m), case[0]).T if flip_a else random_rows((m, depth), case[0])
    b = random_rows((n, depth), seed=1).T if flip_b else random_rows((depth, n), seed=1)
    offset = np.arange(n, dtype=float)
    assert_close(matmul(a, b, np.float64, offset), a @ b + offset, 1e-12)
    bound = 1e-6 * (np.abs(a) @ np.abs(b) + offset).max()
    assert_allclose(matmul(a, b, np.float32, offset), a @ b + offset, rtol=0, atol=bound)


@pytest.mark.large
def test_matmul_splits_a_long_depth_and_takes_slices():
    rows, mean = random_rows((3, 300_001), np.uint8), np.full(300_001, 127.5)
    centred = Centered(rows, mean)
    assert_close(matmul(centred, centred.T), (rows - mean) @ (rows - mean).T, 1e-13)
    square = random_rows((700, 700))
    a, b = square[1::2, 3:600], square[5:602, 7:]
    assert_close(matmul(a, b, np.float32), a @ b, 1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("count", [1, 5, 16, 43, *large(170)])
@pytest.mark.parametrize("shape", [(1, 9), (1, 9001), (3, 129), (141, 1031), (259, 130)])
@pytest.mark.parametrize("variance", [0, np.inf])
def test_projection_and_its_transpose(shape, count, dtype, variance):
    rows = random_rows(shape, dtype)
    result, tolerance = (np.float64, 1e-12) if dtype == np.float64 else (np.float32, 2e-5)
    mean = np.linspace(0, float(rows.max()), shape[1])
    axes, weights = (random_rows((count, size), result, 1) for size in shape[::-1])
    projected = Projector(axes, mean, variance)(rows, result)
    assert projected.dtype == result
    assert_close(projected, (rows - mean) @ axes.T, tolerance)
    assert_close(
        combine_rows(weights, rows, mean, result, variance), weights @ (rows - mean), tolerance
    )


@pytest.mark.parametrize("shape", [(90, 5000), *large((500, 5000))])
def test_thread_count_does_not_change_a_byte_product(shape, set_threads):
    rows, results = random_rows(shape, np.uint8), []
    for threads in (1, 3, 16):
        set_threads(threads)
        results.append(gram_matrix(rows, column_means(rows), np.float32))
    assert_close(results[1], results[0], 1e-15)
    assert_close(results[2], results[0], 1e-15)


def test_mismatched_operands_are_refused():
    with pytest.raises(ValueError, match="Cannot multiply"):
        matmul(np.ones((2, 3)), np.ones((4, 2)))
    with pytest.raises(ValueError, match="contiguous axis"):
        matmul(np.ones((8, 8))[::2, ::2], np.ones((4, 2)))
    with pytest.raises(ValueError, match="200 values"):
        Projector(np.ones((2, 200), np.float32), np.ones(200))(
            np.ones((1, 300), np.uint8), np.float32
        )
    assert_array_equal(matmul(np.ones((2, 0)), np.ones((0, 3))), np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("rows", "others", "depth"), [(1, 1, 1), (17, 33, 2051), (301, 290, 68), (3, 2, 70_000)]
)
def test_cross_product_of_bytes(rows, others, depth):
    x, z = random_rows((rows, depth), np.uint8), random_rows((others, depth), np.uint8, seed=1)
    x[0], z[0] = 255, 0  # the largest sums
    if has_byte_product():
        assert_array_equal(cross_product(x, z), x.astype(float) @ (z - 128.0).T)
    else:
        with pytest.raises(TypeError, match="instruction set"):
            cross_product(x, z)
