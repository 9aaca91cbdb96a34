import tracemalloc

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import facecore as fc
from tests.reference import assert_close, blobs, centered, random_rows


@pytest.mark.parametrize(("features", "shrinkage"), [(3, 0), (20, 0), (20, 0.3), (150, 0.05)])
def test_axes_solve_the_generalised_eigenproblem(features, shrinkage):
    X, y = blobs(6, 9, features)
    means = np.array([centered(X)[y == label].mean(axis=0) for label in range(6)])[y]
    within = (centered(X) - means).T @ (centered(X) - means)
    sphere = np.trace(within) / min(features, 53) * np.eye(features)
    shrunk = ((1 - shrinkage) * within + shrinkage * sphere) / (54 - 6)
    expected = scipy.linalg.eigh(means.T @ means, shrunk)[1].T[::-1][:5]
    model = fc.FLD(shrinkage=shrinkage).fit(X, y)
    signs = np.sign(expected[np.arange(len(expected)), np.abs(expected).argmax(axis=1)])
    assert_close(model.components_, expected * signs[:, None], 1e-8)


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer, load_digits])
def test_agrees_with_scikit_learn_on_tall_data(load):
    X, y = load(return_X_y=True)
    theirs = LinearDiscriminantAnalysis().fit(X, y)
    assert np.mean(fc.FLD(shrinkage=0).fit(X, y).predict(X) == theirs.predict(X)) > 0.995
    assert fc.FLD().fit(X, y).score(X, y) > theirs.score(X, y) - 0.01


def test_two_classes_have_a_direction_and_a_boundary():
    X, y = blobs(2, 40, 4, spread=2)
    model = fc.FLD(shrinkage=0).fit(X, y)
    first, second = X[y == 0], X[y == 1]
    fisher = np.linalg.solve(np.cov(first.T) + np.cov(second.T), second.mean(0) - first.mean(0))
    assert_allclose(model.direction_, fisher / np.linalg.norm(fisher))
    assert model.boundary_ == pytest.approx(X.mean(axis=0) @ model.direction_)
    assert_array_equal(model.predict(X), X @ model.direction_ > model.boundary_)
    assert_array_equal(model.predict(X), model.decision_function(X) > 0)


def test_a_rotation_changes_nothing():
    X, y = blobs(5, 4, 90)
    scores = fc.PCA().fit_transform(X)
    assert_close(
        np.abs(fc.FLD().fit_transform(scores, y)), np.abs(fc.FLD().fit_transform(X, y)), 1e-8
    )


@pytest.mark.parametrize("shrinkage", ["auto", 0])
@pytest.mark.parametrize("features", [3, 200])
@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        ([0, 1, 2, 3], [0, 0, 1, 2]),
        ([0, 1, 2], [0, 1, 2]),
        ([0, 0, 1, 1, 2, 2], [0, 0, 1, 1, 2, 2]),
    ],
    ids=["2, 1 and 1", "one each", "no scatter"],
)
def test_degenerate_sets_give_usable_models(rows, labels, features, shrinkage):
    X = random_rows((4, features), np.uint8)[rows]
    assert fc.FLD(shrinkage=shrinkage).fit(X, labels).predict(X).tolist() == labels


def test_one_person_is_pointed_to_eigenfaces():
    X = random_rows((4, 8, 8), np.uint8)
    with pytest.raises(ValueError, match="eigenfaces"):
        fc.FLD().fit(X, ["ann"] * 4)
    assert fc.eigenfaces().fit(X, ["ann"] * 4).predict(X[0]) == "ann"


def test_raw_pixels_need_no_square_matrix():
    X = random_rows((12, 100_000), np.uint8)
    tracemalloc.start()
    model = fc.FLD(1).fit(X, np.arange(12) % 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert model.components_.shape == (1, 100_000)
    assert peak < 30e6


def test_the_textbook_method_on_orl(orl):
    (train, test), y = orl.split(5), np.arange(200) // 5
    pca = fc.PCA(160).fit(train.images.astype(float))
    points, probes = (pca.transform(part.images.astype(float)) for part in (train, test))
    means = points.reshape(40, 5, -1).mean(axis=1)[y]
    axes = scipy.linalg.eigh(means.T @ means, (points - means).T @ (points - means))[1][:, :-40:-1]
    expected = np.abs(probes @ axes / np.linalg.norm(axes, axis=0))
    for steps in ([fc.FLD(shrinkage=0, textbook=True)], [fc.PCA(160), fc.FLD(shrinkage=0)]):
        pipeline = make_pipeline(*steps, fc.NearestTemplate()).fit(train.images, y)
        found = np.abs(pipeline[:-1].transform(test.images))
        assert_close(found / found.max(), expected / expected.max(), 1e-3)
        assert pipeline.score(test.images, y) == 0.815
