import numpy as np
import pytest
from numpy.testing import assert_allclose

from facecore._kernels.eigen.cholesky import pivoted_cholesky
from facecore._kernels.eigen.dense import dense_eigenpairs
from facecore._kernels.eigen.lanczos import lanczos_eigenpairs
from tests.reference import assert_close, large, with_spectrum

SPECTRA = {
    "falling": 1 / np.arange(1, 301),
    "flat": np.linspace(1.1, 1, 300),
    "twenty equal": np.r_[np.full(20, 5.0), np.linspace(2, 0.1, 280)],
    "all equal": np.ones(300),
    "low rank": np.r_[3.0, 2.0, 1.0],
    "graded": np.geomspace(1, 1e-30, 300),
}


def symmetric(values, size):
    rows = with_spectrum(values, size + 1, size)
    return rows.T @ rows


def assert_eigenpairs(matrix, values, vectors):
    assert_close(values, np.linalg.eigvalsh(matrix)[::-1][: len(values)], 1e-12)
    assert_allclose(vectors @ vectors.T, np.eye(len(vectors)), atol=1e-10)
    assert_allclose(vectors @ matrix, values[:, None] * vectors, atol=1e-9 * values[0])


@pytest.mark.parametrize("size", [1, 2, 34, 257, *large(871)])
def test_dense(size):
    matrix = symmetric(1 / np.arange(1, size + 1), size)
    values, vectors = dense_eigenpairs(np.triu(matrix), lambda _: (size + 1) // 2)
    assert len(values) == (size + 1) // 2
    assert_eigenpairs(matrix, values, vectors)


@pytest.mark.parametrize("wanted", [lambda _: 999, lambda top: 3 * len(top) + 1])
def test_dense_gives_no_more_pairs_than_there_are(wanted):
    matrix = symmetric(1 / np.arange(1, 118), 117)
    values, vectors = dense_eigenpairs(matrix, wanted)
    assert len(values) == 117
    assert_eigenpairs(matrix, values, vectors)


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_dense_finds_a_whole_crowded_spectrum(threads, set_threads):
    set_threads(threads)
    twins = np.repeat(np.geomspace(1, 1e-9, 400), 2) * np.tile([1, 1 - 1e-9], 400)
    matrix = symmetric(twins, 800)
    values, vectors = dense_eigenpairs(np.triu(matrix), lambda _: 800)
    assert_close(values, np.linalg.eigvalsh(matrix)[::-1], 1e-13)
    assert_allclose(vectors @ vectors.T, np.eye(800), atol=1e-11)
    assert_allclose(vectors @ matrix, values[:, None] * vectors, atol=1e-11 * values[0])


@pytest.mark.large
@pytest.mark.parametrize("shape", ["dense", "diagonal", "Wilkinson"])
@pytest.mark.parametrize("name", SPECTRA)
def test_dense_on_hard_spectra(name, shape):
    matrix = symmetric(SPECTRA[name], 301)
    if shape == "diagonal":
        matrix = np.diag(np.resize(SPECTRA[name], 301))
    elif shape == "Wilkinson":  # its largest eigenvalues come in pairs that agree to rounding
        matrix = np.diag(np.abs(np.arange(-150.0, 151))) + np.eye(301, k=1) + np.eye(301, k=-1)
    for count in (1, 25, 301):
        assert_eigenpairs(matrix, *dense_eigenpairs(matrix.copy(), lambda _, count=count: count))


@pytest.mark.parametrize("count", [1, *large(25)])
@pytest.mark.parametrize("name", SPECTRA)
def test_lanczos(name, count):
    matrix = symmetric(SPECTRA[name], 301)
    values, vectors = lanczos_eigenpairs(lambda v: v @ matrix, 301, lambda _: count, 1e-10, 999, 4)
    assert len(values) == count
    assert_eigenpairs(matrix, values, vectors)


def test_lanczos_gives_up_at_its_budget():
    matrix = symmetric(SPECTRA["flat"], 301)
    assert lanczos_eigenpairs(lambda v: v @ matrix, 301, lambda _: 20, 1e-10, 120, 4) is None


@pytest.mark.parametrize(("name", "goes_on"), [("flat", False), ("falling", True)])
def test_optional_lanczos_leaves_a_flat_spectrum_after_one_product(name, goes_on):
    matrix, products = symmetric(SPECTRA[name], 301), []

    def apply(vectors):
        products.append(vectors)
        return vectors @ matrix

    found = lanczos_eigenpairs(apply, 301, lambda _: 3, 1e-10, 150, 4, True)
    assert (found is not None, len(products) > 1) == (goes_on, goes_on)


@pytest.mark.parametrize(
    ("size", "rank"),
    [(1, 1), (40, 7), (211, 96), (211, 211), pytest.param(1010, 30, marks=pytest.mark.large)],
)
def test_cholesky_finds_the_rank(size, rank):
    matrix = symmetric(1 / np.arange(1, rank + 1), size)
    factor, pivots = pivoted_cholesky(np.triu(matrix), 1e-12, size)
    assert len(factor) == rank
    assert_close(factor.T @ factor, matrix, 1e-13)
    assert not np.tril(factor[:, pivots], -1).any()


@pytest.mark.parametrize(
    ("floor", "max_rank", "rank"), [(0, 9, 3), (4, 9, 1), (9, 9, 0), (0, 2, 2)]
)
def test_cholesky_stops_at_its_floor_or_rank(floor, max_rank, rank):
    factor, pivots = pivoted_cholesky(np.diag([1.0, 9, 0, 4]), floor, max_rank)
    assert pivots.tolist() == [1, 3, 0][:rank]
    assert_allclose(factor, np.diag([1, 3, 0, 2])[pivots])
