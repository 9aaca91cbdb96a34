import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import facecore as fc
from facecore.recognition.recipes import METHODS
from tests.reference import blobs

FACES = fc.make_faces(people=7, shots=5, size=(32, 28))


def refitted_scores(model, splits):
    model = clone(model).set_params(false_accept_rate=None)
    return [model.fit(FACES[train]).score(FACES[test]) for train, test in splits]


@given(sizes=st.lists(st.integers(1, 6), min_size=1, max_size=6), seed=st.integers(0, 9))
def test_random_splits_take_so_many_of_each_person(sizes, seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(range(len(sizes) + 1), [*sizes, 5]))
    fewer, more = (fc.random_splits(labels, count, 3, random_state=seed) for count in (2, 3))
    for (train, test), (larger, _) in zip(fewer, more, strict=True):
        assert_array_equal(np.bincount(labels[train]), np.minimum([*sizes, 5], 2))
        assert sorted([*train, *test]) == list(range(len(labels)))
        assert set(train) < set(larger)


def test_every_method_scores_as_a_plain_refit():
    result = fc.compare_methods(list(METHODS), FACES, train_per_person=[1, 3], repeats=2)
    for cell in result.cells:
        splits = fc.random_splits(FACES.labels, cell.train_per_person, 2)
        assert cell.scores.tolist() == refitted_scores(METHODS[cell.method](), splits), cell.method


@pytest.mark.parametrize(
    ("method", "step"),
    [
        ("eigenfaces-drop3", "pca"),
        ("fisherfaces-textbook", "fld"),
        ("kpca", "kernelpca"),
        ("2dpca", "twodpca"),
        ("lpp", "lpp"),
        ("plda", "plda"),
        ("crc", "crc"),
    ],
)
def test_each_dimension_scores_as_a_plain_refit(method, step):
    result = fc.compare_methods([method], FACES, train_per_person=3, repeats=2, dimensions=[2, 4])
    assert [cell.dimension for cell in result.by_dimension] == [2, 4]
    for cell in result.by_dimension:
        model = METHODS[method]().set_params(**{f"{step}__n_components": cell.dimension})
        assert cell.scores.tolist() == refitted_scores(model, fc.random_splits(FACES.labels, 3, 2))


def test_each_model_reads_the_images_its_own_way():
    models = {"tiny": fc.eigenfaces().set_params(size=(2, 2)), "whole": fc.eigenfaces()}
    for cell in fc.compare_methods(models, FACES, train_per_person=2, repeats=2).cells:
        splits = fc.random_splits(FACES.labels, 2, 2)
        assert cell.scores.tolist() == refitted_scores(models[cell.method], splits)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"methods": ["eigen"]}, "'eigenfaces'"),
        ({"train_per_person": [2, 0]}, "train_per_person"),
        ({"train_per_person": 5}, "nothing to test"),
        ({"repeats": 10**9}, "repeats"),
        ({"dimensions": [-1]}, "dimensions"),
        ({"random_state": None}, "seed"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fc.compare_methods(**{"methods": ["lpp"], "X": FACES, "train_per_person": 2} | options)


@pytest.mark.parametrize(
    "model",
    [
        fc.eigenfaces(),
        fc.eigenfaces(4, metric="mahalanobis", drop_first=2),
        fc.fisherfaces("euclidean"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("data", ["wide", "tall", "copies", "simplex"])
def test_leaving_one_out_answers_as_a_plain_refit(model, data):
    X, y = blobs(4, 5, 9 if data == "tall" else 60, spread=2)
    if data == "copies":
        X[1] = X[0]
        y[1] = y[0]
    if data == "simplex":  # all but a few eigenvalues are equal
        X = np.hstack([X[:, :8], np.eye(20) / 10])
    result = fc.evaluate(model, X, y, cv="loo")
    plain = clone(model).set_params(false_accept_rate=None)
    found = [plain.fit(np.delete(X, i, 0), np.delete(y, i)).rank(X[i : i + 1]) for i in range(20)]
    assert_array_equal(result.predictions, [people[0, 0] for people, _ in found])
    assert_allclose(result.distances, [each[0, 0] for _, each in found], rtol=1e-6, atol=1e-9)
