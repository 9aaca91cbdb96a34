import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix
from sklearn.model_selection import cross_val_predict

import facecore as fc
from facecore.evaluation.metrics import Curve
from tests.reference import blobs


@pytest.mark.parametrize(
    "model", [fc.Recognizer(), fc.eigenfaces(5), fc.pca_svm(5), fc.FLD()], ids=repr
)
def test_answers_are_those_of_a_plain_refit(model, faces):
    folds = fc.kfold(faces.labels, 3)
    result = fc.evaluate(model, faces, cv=folds)
    expected = cross_val_predict(model, faces.images, faces.labels, cv=folds)
    assert_array_equal(result.predictions, expected)
    assert_array_equal(result.confusion()[1], confusion_matrix(faces.labels, expected))
    assert result.accuracy == result.cmc[0] == pytest.approx(result.fold_scores.mean())
    assert result.cmc[-1] == 1
    wilson = binomtest(int(result.correct.sum()), 72).proportion_ci(method="wilson")
    assert_allclose(result.interval, wilson, atol=1e-6)
    assert result.open_set.strangers == 72


def test_a_fitted_model_is_tested_as_it_is(faces):
    train, test = faces.split(3)
    model = fc.Recognizer().fit(train[:27])
    result, matches = fc.evaluate(model, test), model.identify(test)
    assert result.accuracy == model.score(test[:27])
    assert_allclose(result.distances, [match.distance for match in matches[:27]], 1e-4)
    assert result.open_set.false_accept_rate == np.mean([m.label is not None for m in matches[27:]])
    right = [match.label == label for match, label in zip(matches, test.labels, strict=True)]
    assert result.open_set.identification_rate == np.mean(right[:27])
    assert fc.evaluate(model, test[:27]).open_set is None
    with pytest.warns(UserWarning, match="training images"):
        fc.evaluate(model, train)


def test_wrapping_a_search_removes_its_optimism():
    X, y = np.random.default_rng(0).normal(size=(60, 10)), np.arange(60) % 2
    grid = {"gamma": np.geomspace(0.01, 10, 20), "kernel": ["sigmoid", "rbf"], "C": [1, 100]}
    search = fc.search(fc.SVC(), grid, X, y, cv=3)
    best = search.best_params
    assert fc.evaluate(search, X, y, cv=4).accuracy < search.best_score - 0.05
    assert search.best_params is best


def test_leave_one_out_and_a_single_person():
    X, y = blobs(9, 3, 20, spread=0.2)
    result = fc.evaluate(fc.NearestTemplate(), X, y, cv="loo")
    assert (result.accuracy, result.eer, result.open_set.identification_rate) == (1, 0, 1)
    assert fc.evaluate(fc.NearestTemplate(), X, np.zeros(27, int), cv=3).eer is None


def test_equal_error_rate_of_two_normals():
    random = np.random.default_rng(0)
    curve = Curve.of(random.normal(0, 1, 20_000), random.normal(2, 1, 50_000))
    assert curve.equal_error_rate() == pytest.approx(0.1587, abs=0.005)
    assert np.interp(0.0228, curve.false_accept_rates, curve.accept_rates) == pytest.approx(
        0.5, abs=0.02
    )


def test_very_many_pairs_give_the_same_curve_from_rounded_distances(monkeypatch):
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(150), 4)
    X = random.normal(size=(150, 12))[y] + 0.6 * random.normal(size=(600, 12))
    exact = fc.evaluate(fc.NearestTemplate(), X, y, cv=4)
    monkeypatch.setattr("facecore.evaluation.metrics._MOST_EXACT_PAIRS", 0)
    rounded = fc.evaluate(fc.NearestTemplate(), X, y, cv=4)
    assert np.array_equal(rounded.distances, exact.distances)
    assert np.array_equal(rounded.ranks, exact.ranks)
    assert rounded.eer == pytest.approx(exact.eer, abs=2e-4)
    assert not np.array_equal(rounded.roc.thresholds, exact.roc.thresholds)
    rates = np.interp(rounded.roc.thresholds[1:], exact.roc.thresholds[1:], exact.roc[1][1:])
    assert np.abs(rates - rounded.roc.false_accept_rates[1:]).max() < 2e-3
