import numpy as np
import pytest
import scipy.linalg
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import facecore as fc
from tests.reference import assert_close, blobs, centered, random_rows


@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
@pytest.mark.parametrize(
    ("method", "theirs"), [("standard", StandardScaler()), ("minmax", MinMaxScaler((-1, 1)))]
)
def test_scaler_agrees_with_scikit_learn(method, theirs, dtype):
    rows = random_rows((300, 600), dtype)
    model = fc.Scaler(method).fit(rows)
    assert_close(model.transform(rows), theirs.fit_transform(rows), 1e-6)
    assert_close(model.inverse_transform(model.transform(rows)), rows, 1e-6)


@pytest.mark.parametrize("method", ["standard", "minmax"])
def test_a_constant_feature_becomes_zero(method):
    assert not fc.Scaler(method).fit_transform(np.full((7, 2), 0.1)).any()


@pytest.mark.parametrize("features", [5, 60])
def test_wccn_is_the_inverse_root_of_the_ridged_scatter(features):
    X, y = blobs(5, 4, features)
    means = np.array([centered(X)[y == label].mean(axis=0) for label in y])
    residuals, level = centered(X) - 0.8 * means, 0.003 * np.sum(centered(X) ** 2) / len(X)
    root = scipy.linalg.sqrtm(residuals.T @ residuals / level + np.eye(features))
    assert_close(fc.WCCN().fit_transform(X, y), centered(X) @ np.linalg.inv(root), 1e-8)


def test_wccn_leaves_a_single_sample_as_it_is():
    row = random_rows((1, 9))
    assert_close(fc.WCCN().fit_transform(row, ["ann"]), row, 0)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_wccn_of_bounded_rank_damps_the_strong_directions_alike(dtype):
    random = np.random.default_rng(0)
    y, strong = np.arange(200) // 4, random.normal(size=(8, 600))
    X = 128 + 8 * random.normal(size=(200, 8)) @ strong + random.normal(size=(50, 600))[y]
    X = X.clip(0, 255).astype(dtype)
    bounded, exact = fc.WCCN(rank=40).fit(X, y), fc.WCCN(rank=None).fit(X, y)
    assert 8 <= len(bounded.components_) <= 40
    overlaps = np.vecdot(bounded.components_[:8], exact.components_[:8])
    assert np.abs(overlaps).min() > 0.999
    # The scatter that is left out joins the ridge, and so weakens the damping a little.
    assert np.abs(bounded.damping_[:8] - exact.damping_[:8]).max() < 0.1
    assert np.abs(bounded.inverse_transform(bounded.transform(X)) - X).max() < 0.05
