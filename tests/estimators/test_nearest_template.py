import copy
import pickle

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


def test_removing_from_a_large_gallery_equals_a_new_fit():
    random = np.random.default_rng(0)
    X, y = random.integers(0, 6, (20_000, 5)).astype(float), random.permutation(20_000) // 3
    model = fc.NearestTemplate().fit(X, y)
    for turn in range(12):  # the gaps are closed on the way
        label = y[[0, -1, 777][turn % 3]]
        probes = np.concatenate([X[y == label], X[:3]])
        model.remove(label).add(X[turn : turn + 1], [10_000 + turn])
        X, y = np.vstack([X[y != label], X[turn]]), np.append(y[y != label], 10_000 + turn)
        fresh = fc.NearestTemplate().fit(X, y)
        assert np.array_equal(model.kneighbors(probes, 4), fresh.kneighbors(probes, 4))
        assert np.array_equal(model.distances(probes), fresh.distances(probes))
        assert np.array_equal(model.labels_, y)
    assert np.array_equal(model.remove(y[5]).templates_, X[y != y[5]])
    assert np.array_equal(model.kneighbors(X[:9]), fresh.remove(y[5]).kneighbors(X[:9]))


def test_a_pickle_holds_no_removed_template():
    X = np.random.default_rng(0).random((5000, 3))
    model = fc.NearestTemplate().fit(X).remove(7)
    assert X[7].tobytes() not in pickle.dumps(model)
    assert X[8].tobytes() in pickle.dumps(model)
