import numpy as np
import pytest

from facecore.linalg.leave_one_out import AllRows
from facecore.linalg.spectrum import Request
from tests.reference import assert_close, centered, pca, random_rows


@pytest.mark.parametrize("shape", [(30, 8), (20, 50)])
@pytest.mark.parametrize("wanted", [3, 0.8, None])
def test_the_downdate_equals_a_fit_without_the_row(shape, wanted):
    X, all_rows = random_rows(shape), AllRows.of(random_rows(shape))
    request = Request(wanted, "auto", np.float64, min(shape[0] - 2, shape[1]))
    for index in range(len(X)):
        rest, found = np.delete(X, index, axis=0), all_rows.without(index, request)
        variances, axes = pca(rest, len(found.values))
        assert_close(found.values, variances * (len(rest) - 1), 1e-12)
        assert found.trace == pytest.approx(np.square(centered(rest)).sum())
        expected = (X - rest.mean(axis=0)) @ axes.T
        assert_close(np.abs(all_rows.project(index, found.vectors)), np.abs(expected), 1e-9)
