import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.decomposition import KernelPCA

import facecore as fc
from tests.reference import assert_close, kernel, random_rows


@pytest.mark.parametrize("name", ["rbf", "poly", "sigmoid", "linear"])
@pytest.mark.parametrize(
    ("shape", "dtype", "tolerance"),
    [((60, 8), np.float64, 1e-8), ((50, 300), np.uint8, 1e-5), ((460, 300), np.float32, 1e-3)],
)
def test_agrees_with_scikit_learn(name, shape, dtype, tolerance):
    rows = random_rows(shape, dtype) + (0 if dtype == np.uint8 else dtype(0.05))
    X, probes = rows[:-9], rows[-9:]
    options = {"kernel": name, "gamma": 0.5 / np.square(X, dtype=float).sum(axis=1).mean()}
    theirs = KernelPCA(5, eigen_solver="dense", **options).fit(X.astype(float))
    ours = fc.KernelPCA(5, **options)
    assert_close(ours.fit_transform(X), theirs.transform(X.astype(float)), tolerance)
    assert_close(ours.transform(probes), theirs.transform(probes.astype(float)), tolerance)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, rtol=tolerance)


def test_a_precomputed_kernel_gives_the_same():
    X, probes = random_rows((30, 6)), random_rows((4, 6), seed=1)
    given = fc.KernelPCA(4, kernel="precomputed").fit(kernel(X, X, "rbf"))
    expected = fc.KernelPCA(4, gamma=1).fit(X).transform(probes)
    assert_close(given.transform(kernel(probes, X, "rbf")), expected, 1e-10)


def test_rounding_gives_no_axes():
    X = random_rows((500, 4), np.float32) @ random_rows((4, 400), np.float32, seed=1)
    assert fc.KernelPCA(kernel="linear").fit(X[:, :4]).n_components_ == 4
    assert fc.KernelPCA(20, kernel="linear").fit(X).n_components_ == 4


def test_the_origin_costs_no_digits():
    X = random_rows((40, 6))
    near, far = (fc.KernelPCA(3, gamma=0.3).fit(X + o).transform(X + o) for o in (0, 1e7))
    assert_close(far, near, 1e-7)


def test_it_keeps_a_copy_of_the_samples():
    X, probes = random_rows((20, 5)), random_rows((3, 5), seed=1)
    model = fc.KernelPCA(3).fit(X)
    before = model.transform(probes)
    X[:] = 0
    assert_array_equal(model.transform(probes), before)


def test_a_gamma_that_joins_nothing_is_reported():
    with pytest.warns(UserWarning, match='gamma="scale"'):
        fc.KernelPCA(3, gamma=None).fit(random_rows((20, 100), np.uint8))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_components": 0}, "n_components"),
        ({"kernel": "gauss"}, "kernel must"),
        ({"gamma": -1}, "gamma"),
        ({"gamma": 0}, "no variance"),
        ({"kernel": "poly", "gamma": 1e9, "degree": 99}, "overflows"),
        ({"kernel": "precomputed"}, "square"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fc.KernelPCA(**options).fit(random_rows((9, 4)))


def test_too_many_samples_are_refused():
    with pytest.raises(ValueError, match="limit"):
        fc.KernelPCA(2).fit(random_rows((30_000, 2)))
