import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import facecore as fc
from tests.reference import assert_close, blobs


def graph(X, y, neighbors, heat):
    squares = cdist(X, X, "sqeuclidean")
    joined = ~np.eye(len(X), dtype=bool) & (True if y is None else y[:, None] == y)
    if neighbors:
        is_near = np.where(joined, squares, np.inf).argsort().argsort() < neighbors
        joined &= is_near | is_near.T
    heat = {"auto": squares[joined].mean(), None: np.inf}.get(heat, heat)
    return joined * np.exp(-squares / heat)


@pytest.mark.parametrize(("features", "shrinkage"), [(6, 0), (120, 0.1)])
@pytest.mark.parametrize(
    ("labelled", "neighbors", "heat"),
    [(True, None, "auto"), (True, 3, None), (False, 4, 300.0), (False, 30, "auto")],
)
def test_axes_solve_the_generalised_eigenproblem(features, shrinkage, labelled, neighbors, heat):
    X, y = blobs(5, 16, features, spread=2)
    y = y if labelled else None
    weights = graph(X, y, neighbors, heat)
    degrees = weights.sum(axis=1)
    centered = X - np.average(X, axis=0, weights=degrees)
    local = centered.T @ (np.diag(degrees) - weights) @ centered
    sphere = np.trace(local) / min(features, 79) * np.eye(features)
    values, vectors = scipy.linalg.eigh(
        centered.T * degrees @ centered, (1 - shrinkage) * local + shrinkage * sphere
    )
    model = fc.LPP(3, n_neighbors=neighbors, heat=heat, shrinkage=shrinkage).fit(X, y)
    assert_allclose(model.eigenvalues_, 1 / values[::-1][:3], rtol=1e-7)
    expected = centered @ vectors[:, ::-1][:, :3] * np.sqrt(degrees.sum())
    assert_close(np.abs(model.transform(X)), np.abs(expected), 1e-6)


def test_labels_that_join_nobody_count_as_none():
    X = blobs(3, 5, 4)[0]
    assert_allclose(fc.LPP(2).fit_transform(X, range(15)), fc.LPP(2).fit_transform(X))


def test_people_with_one_image_still_count():
    X, y = blobs(6, 2, 40, spread=0.05)
    kept = np.append(np.unique(y, return_index=True)[1], np.flatnonzero(y == 0)[1])
    model = fc.LPP().fit(X[kept], y[kept])
    gallery = fc.NearestTemplate().fit(model.transform(X[kept]), y[kept])
    assert model.n_components_ == 5
    assert gallery.score(model.transform(X), y) == 1


@pytest.mark.parametrize(
    "options",
    [{"n_components": 0}, {"n_neighbors": 0}, {"heat": 0}, {"heat": 1e-9}, {"shrinkage": 2}],
    ids=str,
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        fc.LPP(**options).fit(*blobs(3, 5, 4))


def test_a_graph_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="n_neighbors"):
        fc.LPP().fit(*blobs(2, 15_000, 2))
