import numpy as np
import pytest
from numpy.testing import assert_allclose

import facecore as fc
from tests.reference import blobs, random_rows


@pytest.mark.parametrize("features", [4, 20, 90])
def test_agrees_with_the_definition(features):
    X, probes = random_rows((30, features)), random_rows((7, features), seed=1)
    y = np.random.default_rng(0).permutation(np.repeat(range(5), [1, 3, 3, 9, 14]))
    T, P = (rows / np.linalg.norm(rows, axis=1, keepdims=True) for rows in (X, probes))
    codes = np.linalg.solve(T @ T.T + 0.01 * np.eye(30), T @ P.T).T
    expected = [
        np.linalg.norm(P - codes[:, own] @ T[own], axis=1) / np.linalg.norm(codes[:, own], axis=1)
        for own in y == np.arange(5)[:, None]
    ]
    assert_allclose(fc.CRC(0.01).fit(X, y).decision_function(probes), -np.transpose(expected))


def test_rows_of_zeros_give_finite_scores():
    X, y = blobs(3, 4, 20)
    X[0] = 0
    assert np.isfinite(fc.CRC().fit(X, y).decision_function(X)).all()


@pytest.mark.parametrize("alpha", [0, -1, "big", 1e-300])
def test_a_bad_alpha_is_named(alpha):
    with pytest.raises(ValueError, match="alpha"):
        fc.CRC(alpha).fit(np.ones((3, 4)), [0, 1, 2])


@pytest.mark.slow
def test_the_published_figure_on_yale_b(data_folder):
    """Zhang et al. give 97.9% for 300 eigenfaces of a random half, at 54 x 48."""
    faces = fc.load_faces(data_folder / "yaleb", size=(54, 48))
    (cell,) = fc.compare_methods(["crc"], faces, train_per_person=32).cells
    assert cell.accuracy == pytest.approx(0.979, abs=0.005)
