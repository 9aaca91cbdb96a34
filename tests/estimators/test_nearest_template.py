import copy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.neighbors import KNeighborsClassifier

import facecore as fc
from tests import reference
from tests.reference import blobs, random_rows


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_agrees_with_scikit_learn(metric):
    X, y = blobs(20, 30, 12, spread=2)
    theirs = KNeighborsClassifier(1, metric=metric).fit(X[:400], y[:400]).predict(X[400:])
    assert_array_equal(fc.NearestTemplate(metric).fit(X[:400], y[:400]).predict(X[400:]), theirs)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_growing_and_shrinking_equals_a_fresh_search(metric):
    rows, labels = random_rows((700, 19), np.float32), np.arange(700) % 9
    rows[300:] *= 40
    model = fc.NearestTemplate(metric)
    for part in np.array_split(np.arange(700), 61):
        model.add(rows[part], labels[part])
        expected = reference.nearest(rows[::50], rows[: part[-1] + 1], metric, 2)[1]
        assert_array_equal(model.kneighbors(rows[::50], 2)[1], expected)
    expected = reference.nearest(rows[::50], rows[labels != 4], metric, 2)[1]
    assert_array_equal(model.remove(4).kneighbors(rows[::50], 2)[1], expected)


def test_adding_does_not_move_the_gallery():
    rows = random_rows((1001, 8))
    model = fc.NearestTemplate().fit(rows[:1000], np.zeros(1000, int))
    before = model.templates_
    assert np.shares_memory(model.add(rows[1000:], [1]).templates_, before)


def test_copies_and_the_callers_array_stay_independent():
    rows = random_rows((102, 8))
    given = rows[:100].copy()
    model = fc.NearestTemplate().fit(given, np.zeros(100, int))
    given[:] = 0
    model.predict(rows)
    twin = copy.copy(model).add(rows[100:101], [1])
    model.add(rows[101:], [2])
    assert twin.predict(rows[100:101]) == 1
    assert model.predict(rows[101:]) == 2
    assert_array_equal(model.templates_[:100], rows[:100])


def test_float64_added_to_float32_is_kept_exactly():
    model = (
        fc.NearestTemplate().fit(np.ones((2, 2), np.float32), [0, 0]).add([[1, 1 + 1e-12]], ["a"])
    )
    assert model.predict([[1, 1 + 1e-12], [1, 1]]).tolist() == ["a", 0]


def test_errors():
    model = fc.NearestTemplate("chi2").fit(np.ones((2, 3)), ["a", "a"])
    with pytest.raises(ValueError, match="holds 2 templates"):
        model.kneighbors(np.ones((1, 3)), 3)
    with pytest.raises(ValueError, match="contains -1"):
        model.add(-np.ones((1, 3)), ["b"])
    with pytest.raises(ValueError, match="Nobody is enrolled as 'b'"):
        model.remove("b")
    with pytest.raises(ValueError, match="holds 0 templates"):
        model.remove("a").predict(np.ones((1, 3)))
    assert model.add(np.ones((1, 3)), ["c"]).predict(np.ones((1, 3))) == "c"
    with pytest.raises(ValueError, match="metric must be one of"):
        fc.NearestTemplate("l7").fit(np.ones((2, 3)), [0, 1])


def test_a_metric_may_be_a_numpy_string():
    model = fc.NearestTemplate(np.str_("manhattan")).fit([[0, 0], [3, 4]], [0, 1])
    assert model.distances([[0, 0]]).tolist() == [[0, 7]]
