import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from facecore._kernels.passes.conversion import as_bytes, copy_rows
from facecore._kernels.passes.means import column_means, group_means
from facecore._kernels.passes.minima import group_minima
from facecore._kernels.passes.spreads import column_spread, largest_magnitude
from facecore._kernels.runtime.matrix import Centered
from tests.reference import random_rows

SHAPES = [(1, 1), (3, 17), (700, 5), (5, 4099), (600, 531)]
TYPES = [np.uint8, np.float32, np.float64]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_column_statistics(shape, dtype):
    rows = random_rows(shape, dtype)
    exact = rows.astype(np.float64)
    mean = column_means(rows)
    assert_allclose(mean, exact.mean(axis=0), atol=1e-12)
    squares, lowest, highest = column_spread(Centered(rows, mean))
    assert_allclose(squares, len(rows) * exact.var(axis=0), atol=1e-9)
    assert_allclose([lowest + mean, highest + mean], [exact.min(0), exact.max(0)], atol=1e-12)
    groups = np.arange(len(rows)) % 3
    expected = [exact[groups == group].mean(axis=0) for group in np.unique(groups)]
    assert_allclose(group_means(rows, groups), expected, atol=1e-12)


@pytest.mark.parametrize("target", TYPES[1:])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", SHAPES)
def test_centring_subtracts_in_float64(shape, dtype, target):
    rows, mean = random_rows(shape, dtype), np.linspace(0, 1, shape[1])
    result = copy_rows(Centered(rows, mean), np.empty(shape, target), np.full(shape[1], 2))
    assert_array_equal(result, 2 * (rows - mean).astype(target))


def test_the_mean_of_a_constant_is_exact():
    assert_array_equal(column_means(np.full((1001, 3), 0.1)), 0.1)


@pytest.mark.parametrize("dtype", TYPES[1:])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("value", [-99.0, np.inf, np.nan])
def test_largest_magnitude_sees_the_last_value(shape, dtype, value):
    rows = random_rows(shape, dtype)
    rows[-1, -1] = value
    assert_array_equal(largest_magnitude(rows), abs(value))


@pytest.mark.parametrize("flaw", [0.5, -1, 256, np.nan, 1e30])
def test_only_whole_numbers_in_range_narrow_to_bytes(flaw):
    pixels = random_rows((300, 700), np.uint8)
    rows = pixels.astype(np.float32)
    assert_array_equal(as_bytes(rows), pixels)
    rows[-1, -1] = flaw
    assert as_bytes(rows) is None


def test_group_minima():
    matrix, groups = random_rows((70, 301)), np.arange(301) * 5 % 17
    expected = np.stack([matrix[:, groups == group].min(axis=1) for group in range(17)], axis=1)
    assert np.array_equal(group_minima(matrix, groups, 17), expected)
    with pytest.raises(ValueError, match="16 groups"):
        group_minima(matrix, groups, 16)
