import numpy as np
import pytest
from numpy.testing import assert_allclose

import facecore as fc
from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet
from facecore.linalg import one_vs_one
from tests import reference
from tests.reference import assert_close, blobs, large, random_rows

KERNELS = [("linear", 1, 0, 3), ("poly", 0.3, 1, 5), ("rbf", 0.4, 0, 3), ("sigmoid", 0.7, -0.2, 3)]


@pytest.mark.parametrize("kernel", [*KERNELS, ("rbf", 300, 0, 3), ("sigmoid", 1e4, 0, 3)])
@pytest.mark.parametrize("size", [1, 13, 301])
def test_kernel_values(kernel, size):
    rows = random_rows((size, 7))
    expected, samples = reference.kernel(rows, rows, *kernel), SampleSet(rows)
    assert_close(Kernel(*kernel).matrix(samples)[:, :size], expected, 1e-11)
    assert_close(Kernel(*kernel).diagonal(samples), expected.diagonal(), 1e-11)
    weights = np.linspace(1, 2, size)
    assert_close(Kernel(*kernel).weighted_sum(samples, weights, samples), weights @ expected, 1e-11)


@pytest.mark.parametrize("size", [1, 13, 301])
def test_rough_sums_are_within_their_stated_error(size):
    rows, weights, kernel = random_rows((size, 7)), np.ones(size), Kernel("rbf", 2)
    samples = SampleSet(rows)
    rough = kernel.weighted_sum(samples, weights, samples, rough=True)
    expected = weights @ reference.kernel(rows, rows, "rbf", 2)
    assert_allclose(rough, expected, rtol=0, atol=10 * size * kernel.rough_error(samples))


def pairs_of(model, y):
    """Each pair's samples, their signs, signed weights and intercept."""
    weights = np.zeros((len(model.classes_) - 1, len(y)))
    weights[:, model.support_] = model.dual_coef_
    flip = -1 if len(model.classes_) == 2 else 1
    for pair, (i, j) in enumerate(zip(*np.triu_indices(len(model.classes_), 1), strict=True)):
        members = np.flatnonzero((y == i) | (y == j))
        signs = np.where(y[members] == i, 1, -1)
        signed = flip * np.where(signs > 0, weights[j - 1, members], weights[i, members])
        yield members, signs, signed, flip * model.intercept_[pair]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: kernel[0])
@pytest.mark.parametrize("sizes", [[1, 1], [3] * 19, [41, 7, 130], [450, 5, 9], *large([700, 650])])
@pytest.mark.parametrize("cheap_row", [0, np.inf], ids=["working sets", "plain first"])
def test_solutions_meet_the_kkt_conditions(kernel, sizes, cheap_row, monkeypatch):
    monkeypatch.setattr(one_vs_one, "_CHEAP_ROW", cheap_row)
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = random_rows((len(y), 5)) + random_rows((len(sizes), 5), seed=1)[y]
    name, gamma, coef0, degree = kernel
    model = fc.SVC(2, kernel=name, gamma=gamma, coef0=coef0, degree=degree, cache_size=0.5)
    model.set_params(decision_function_shape="ovo").fit(X, y)
    values = reference.kernel(X, X, *kernel)
    decisions = model.decision_function(X).reshape(len(X), -1) * (-1 if len(sizes) == 2 else 1)
    for pair, (members, signs, weights, intercept) in enumerate(pairs_of(model, y)):
        expected = values[:, members] @ weights + intercept
        assert_allclose(decisions[:, pair], expected, atol=1e-8)
        alphas, margins = signs * weights, signs * expected[members]
        assert abs(weights.sum()) < 1e-9
        assert np.all((alphas >= 0) & (alphas <= 2))
        assert np.all(margins[alphas < 2] > 1 - 1.001e-3)
        assert np.all(margins[alphas > 0] < 1 + 1.001e-3)


def test_votes_follow_the_pair_decisions(set_threads):
    X, y = blobs(37, 4, 3)
    model = fc.SVC(decision_function_shape="ovo").fit(X, y)
    first, second = np.triu_indices(37, 1)
    winners = np.where(model.decision_function(X) > 0, first, second)
    expected = [np.bincount(row, minlength=37).argmax() for row in winners]
    assert model.predict(X).tolist() == expected
    set_threads(5)
    assert fc.SVC().fit(X, y).predict(X).tolist() == expected


@pytest.mark.parametrize("kernel", ["linear", "rbf", "sigmoid", "precomputed"])
@pytest.mark.parametrize("shots", [1, 3])
@pytest.mark.parametrize("break_ties", [False, True])
def test_the_tournament_finds_the_winner_of_the_whole_vote(kernel, shots, break_ties):
    y = np.repeat(np.arange(130), shots)
    X, probes = random_rows((len(y), 4)), random_rows((101, 4), seed=1)
    probes[-1] *= 1000  # so far away that only the intercepts decide
    if kernel == "precomputed":
        X, probes = X @ X.T, probes @ X.T
    model = fc.SVC(kernel=kernel, break_ties=break_ties).fit(X, y)
    scores = model.decision_function(probes)
    expected = (scores if break_ties else scores.round()).argmax(axis=1).tolist()
    assert model.predict(probes).tolist() == expected
    assert [model.predict(probe[None])[0] for probe in probes[:5]] == expected[:5]


@pytest.mark.parametrize("kind", ["plain", "large C", "unscaled", "copies", "noise", "weighted"])
def test_overlapping_linear_classes_need_few_iterations(kind):
    y = np.arange(2000) % 2
    X = random_rows((2000, 8)) + (kind != "noise") * 0.3 * y[:, None]
    X = {"unscaled": X * np.geomspace(1, 100, 8) + 500, "copies": X[np.arange(2000) % 250]}.get(
        kind, X
    )
    C, factors = 1000 if kind == "large C" else 1, 1 + (kind == "weighted") * X[:, 0] ** 2
    model = fc.SVC(C, kernel="linear").fit(X, y, factors)
    ((_, signs, weights, intercept),) = pairs_of(model, y)
    alphas, margins = signs * weights, signs * (X @ (weights @ X) + intercept)
    assert abs(weights.sum()) < 1e-9 * C
    assert np.all((alphas >= 0) & (alphas <= C * factors))
    assert np.all(margins[alphas < C * factors] > 1 - 1.001e-3)
    assert np.all(margins[alphas > 0] < 1 + 1.001e-3)
    assert model.n_iter_[0] < 2000


def test_a_rare_class_without_a_plane_keeps_few_support_vectors():
    X, y = random_rows((3000, 4)), np.arange(3000) % 30 == 0
    assert len(fc.SVC(kernel="linear").fit(X, y).support_) < 300
