import tracemalloc
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import svm
from sklearn.datasets import load_iris

import facecore as fc
from tests import reference
from tests.reference import blobs

KERNELS = ["linear", "poly", "rbf", "sigmoid", "precomputed"]


def objectives(model, values):
    """The sum of the pairs' dual objectives."""
    values, owners = (
        values[np.ix_(model.support_, model.support_)],
        np.repeat(model.classes_, model.n_support_),
    )
    total = np.abs(model.dual_coef_).sum()
    for i, j in zip(*np.triu_indices(len(model.classes_), 1), strict=True):
        weights = (owners == i) * model.dual_coef_[j - 1] + (owners == j) * model.dual_coef_[i]
        total -= weights @ values @ weights / 2
    return total


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(("classes", "size"), [(2, 60), (12, 15), (2, 900), (5, 420)])
def test_agrees_with_scikit_learn(kernel, classes, size):
    X, y = blobs(classes, size + 2000 // classes, 8, spread=1.5)
    train, test, y = X[: classes * size], X[classes * size :], y[: classes * size]
    name = "rbf" if kernel == "precomputed" else kernel
    values = reference.kernel(train, train, name, 0.05)
    if kernel == "precomputed":
        train, test = values, reference.kernel(test, train, name, 0.05)
    options = {"C": 3, "kernel": kernel, "gamma": 0.05, "class_weight": {1: 2.0}}
    ours, theirs = fc.SVC(**options).fit(train, y), svm.SVC(**options).fit(train, y)
    assert np.mean(ours.predict(test) == theirs.predict(test)) >= 0.995
    if kernel != "sigmoid":
        assert objectives(ours, values) == pytest.approx(objectives(theirs, values), rel=1e-5)


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"kernel": "linear", "class_weight": "balanced"},
        {"gamma": "auto", "decision_function_shape": "ovo"},
        {"kernel": "poly", "coef0": 1, "degree": 2, "break_ties": True},
    ],
)
def test_attributes_mean_what_scikit_learn_means(classes, options):
    X, y = (each[:-7] for each in blobs(classes, 20, 6, spread=1.5))
    ours, theirs = (each(tol=1e-8, **options).fit(X + 1, y) for each in (fc.SVC, svm.SVC))
    for name in ("support_", "n_support_", "support_vectors_", "class_weight_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name))
    for name in ("dual_coef_", "intercept_", "coef_")[: 3 if "class_weight" in options else 2]:
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=2e-4)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("options", [{"shrinking": False}, {"cache_size": 0.01}])
def test_memory_options_leave_the_solution_alone(options):
    X, y = blobs(2, 800, 40, spread=5)
    expected = fc.SVC(5, tol=1e-6).fit(X, y).decision_function(X)
    assert_allclose(
        fc.SVC(5, tol=1e-6, **options).fit(X, y).decision_function(X), expected, atol=1e-4
    )


def test_with_every_weight_at_its_bound_the_intercept_is_midway():
    for seed in range(40):
        y = np.repeat([0, 1], np.random.default_rng(seed).integers(2, 30, 2))
        X = reference.random_rows((len(y), 5), seed=seed) + 2 * y[:, None]
        decisions = fc.SVC(0.01, class_weight="balanced").fit(X, y).decision_function(X)
        assert decisions.max() == pytest.approx(-decisions.min(), abs=1e-9)


def test_rbf_is_unharmed_far_from_zero():
    X, y = blobs(3, 30, 4)
    near, far = (fc.SVC(gamma=0.3, tol=1e-7).fit(X + shift, y) for shift in (0, 1e7))
    assert_allclose(far.decision_function(X + 1e7), near.decision_function(X), atol=1e-4)


def test_an_ill_scaled_polynomial_ends_with_a_warning():
    X, y = load_iris(return_X_y=True)
    with pytest.warns(fc.ConvergenceWarning, match="Scale X"):
        model = fc.SVC(kernel="poly", degree=7, gamma=4000).fit(X[:, :2], y)
    assert model.fit_status_ == 1


@pytest.mark.parametrize(
    ("X", "options"),
    [
        ([[1e5, 1], [1e5, 2]], {"kernel": "poly", "gamma": 1}),
        ([[1e5, 1e-9], [1e5, 0]], {"kernel": "poly", "degree": 7, "gamma": 4000}),
        ([[1, 2], [1, 2]] * 4, {"C": 1e6}),
        ([[1, 2], [1, 2]] * 450, {"kernel": "linear"}),
        (100 + reference.random_rows((40, 3)), {"kernel": "sigmoid", "gamma": 1}),
    ],
)
def test_degenerate_problems_end(X, options):
    with warnings.catch_warnings(action="ignore", category=fc.ConvergenceWarning):
        model = fc.SVC(**options).fit(X, np.arange(len(X)) % 2)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.n_iter_[0] <= 10 * len(X)


@pytest.mark.parametrize("size", [30, 500])
def test_max_iter_and_overflow(size):
    X, y = blobs(2, size, 3, spread=3)
    with pytest.warns(fc.ConvergenceWarning):
        assert fc.SVC(max_iter=3).fit(X, y).n_iter_[0] == 3
    with pytest.raises(ValueError, match="overflows"):
        fc.SVC(kernel="poly", degree=300, gamma=1e3).fit(X, y)


def test_two_thousand_people_fit_in_about_their_coefficients():
    X, y = blobs(2000, 2, 16, spread=0.1)
    tracemalloc.start()
    model = fc.SVC(10).fit(X, y)
    accuracy = model.score(X[:200], y[:200])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accuracy == 1
    assert peak < 2 * model.dual_coef_.nbytes


def test_too_many_classes_are_refused():
    with pytest.raises(ValueError, match="at most 10,000"):
        fc.SVC().fit(np.zeros((10_001, 1)), np.arange(10_001))


@pytest.mark.parametrize(
    "option",
    [
        {"C": 0},
        {"kernel": "gauss"},
        {"gamma": -1},
        {"gamma": "big"},
        {"degree": -2},
        {"tol": np.nan},
        {"max_iter": 0},
        {"class_weight": {9: 1}},
        {"decision_function_shape": None},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        fc.SVC(**option).fit(*blobs(2, 3, 2))


def test_a_kernel_may_be_a_numpy_string():
    model = fc.SVC(kernel=np.str_("linear")).fit([[-1], [1]], [0, 1])
    assert model.coef_.tolist() == [[1]]
