import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition

import facecore as fc
from facecore.core import limits
from tests import reference
from tests.reference import assert_close, random_rows, with_spectrum

TYPES = [np.uint8, np.float32, np.float64]


def structured(shape, dtype):
    """Rows with a clearly falling spectrum, so that single axes can be compared."""
    count = min(shape[0] - 1, shape[1], 60)
    rows = with_spectrum(0.8 ** np.arange(count), *shape)
    rows = 128 + rows * (120 / np.abs(rows).max())
    return (np.rint(rows) if dtype == np.uint8 else rows).astype(dtype)


def assert_matches_svd(model, rows, tolerance):
    variances, axes = reference.pca(rows, model.n_components_)
    assert_allclose(model.explained_variance_, variances, rtol=tolerance)
    assert_allclose(model.components_, axes, atol=10 * tolerance)


@pytest.mark.parametrize("solver", ["auto", "dense", "lanczos"])
@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(12, 40), (60, 11), (650, 900), (1100, 620)])
def test_every_solver_matches_the_svd(shape, dtype, solver):
    rows = structured(shape, dtype)
    model = fc.PCA(8, solver=solver).fit(rows)
    assert_matches_svd(model, rows, {np.uint8: 1e-6, np.float32: 1e-5, np.float64: 1e-10}[dtype])
    assert solver == "auto" or model.solver_.startswith(solver)
    expected_type = np.float64 if dtype == np.float64 else np.float32
    assert model.components_.dtype == model.transform(rows).dtype == expected_type
    shuffled = fc.PCA(8, solver=solver).fit(np.random.default_rng(0).permutation(rows))
    assert_close(shuffled.transform(rows), fc.PCA(8, solver=solver).fit_transform(rows), 1e-4)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(500, 700), (700, 500)])
def test_without_room_for_the_product_it_iterates_on_the_rows(shape, dtype, monkeypatch):
    rows = structured(shape, dtype)
    monkeypatch.setattr(limits, "WORKING_MATRIX_BYTES", 8 * 500 * 499)
    model = fc.PCA(5).fit(rows)
    assert model.solver_ == "lanczos_rows"
    assert_matches_svd(model, rows, 1e-6)
    assert fc.PCA(0.5).fit(rows).n_components_ == 4
    with pytest.raises(ValueError, match="dense solver needs a 500 x 500"):
        fc.PCA(5, solver="dense").fit(rows)


@pytest.mark.parametrize("wanted", [100, 5, 0.9], ids=["at once", "flat", "a share"])
def test_lanczos_is_refused_past_its_budget(wanted, monkeypatch):
    monkeypatch.setattr(limits, "WORKING_MATRIX_BYTES", 8 * 900 * 300)
    with pytest.raises(ValueError, match="needs more than 300 vectors of 900 values"):
        fc.PCA(wanted).fit(random_rows((900, 1000), np.uint8))


def test_a_flat_spectrum_is_handed_to_the_dense_solver():
    falling, flat = structured((420, 900), np.uint8), random_rows((420, 900), np.uint8)
    assert fc.PCA(20).fit(falling).solver_ == "lanczos_gram"
    model = fc.PCA(20).fit(flat)
    assert model.solver_ == "dense_gram"
    assert_matches_svd(model, flat, 1e-6)


def test_a_file_does_not_say_which_solver_ran(tmp_path):
    model = fc.PCA(2).partial_fit(random_rows((9, 5)))
    assert model.solver_ == "dense_scatter"
    model.save(tmp_path / "model")
    assert fc.load(tmp_path / "model").solver_ is None


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "shift"), [(np.uint8, 0), (np.float32, -128), (np.float64, 1e6)])
@pytest.mark.parametrize("shape", [(1200, 1300), (1300, 1200)])
def test_a_few_axes_of_square_data_need_no_product(shape, dtype, shift):
    rows = structured(shape, dtype) + dtype(shift)
    model = fc.PCA(4).fit(rows)
    assert model.solver_ == "lanczos_rows"
    assert_matches_svd(model, rows, 1e-6)


@given(st.integers(2, 40), st.integers(1, 40), st.sampled_from(TYPES), st.booleans())
def test_all_components_rebuild_the_rows(count, features, dtype, whiten):
    rows = random_rows((count, features), dtype)
    model = fc.PCA(whiten=whiten).fit(rows)
    assert model.n_components_ == min(count - 1, features)
    assert_close(model.inverse_transform(model.transform(rows)), rows, 1e-4)
    assert model.explained_variance_ratio_.sum() == pytest.approx(1)


@pytest.mark.parametrize("whiten", [False, True])
def test_agrees_with_scikit_learn(whiten):
    rows = structured((80, 200), np.float64)
    ours = fc.PCA(0.9, whiten=whiten).fit(rows)
    theirs = decomposition.PCA(0.9, whiten=whiten, svd_solver="full").fit(rows)
    scores = theirs.transform(rows)
    assert_close(ours.transform(rows), scores, 1e-9)
    assert_close(ours.inverse_transform(scores), theirs.inverse_transform(scores), 1e-9)
    assert_allclose(ours.explained_variance_ratio_, theirs.explained_variance_ratio_)
    residuals = np.linalg.norm(rows - theirs.inverse_transform(scores), axis=1)
    assert_allclose(ours.reconstruction_error(rows), residuals)


@pytest.mark.parametrize("shape", [(300, 900), (3000, 200)])
def test_float32_far_from_zero(shape):
    rows = ((structured(shape, np.float64) - 128) / 20 + 1e4).astype(np.float32)
    model = fc.PCA(6).fit(rows)
    assert_matches_svd(model, rows, 1e-5)
    assert_close(
        model.transform(rows), reference.centered(rows) @ reference.pca(rows, 6)[1].T, 1e-4
    )


@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_float32_keeps_weak_axes_at_any_scale(scale):
    rows = (scale * with_spectrum(np.geomspace(1, 1e-9, 10), 300, 900)).astype(np.float32)
    model = fc.PCA(10).fit(rows)
    assert_allclose(model.explained_variance_, reference.pca(rows, 10)[0], rtol=1e-5)
    assert_allclose(model.components_ @ model.components_.T, np.eye(10), atol=1e-4)


@pytest.mark.parametrize("dtype", TYPES)
def test_axes_beyond_the_rank_are_dropped(dtype):
    images = random_rows((10, 20, 15), np.uint8).astype(dtype)
    images[8] = images[0]
    model = fc.PCA(whiten=True).fit(images[:9])
    assert model.n_components_ == 7
    assert np.abs(model.transform(images[9:])).max() < 3


@pytest.mark.parametrize("shape", [(6, 100_000), (100_000, 6)])
def test_near_white_bytes(shape):
    rows = 255 - (random_rows(shape, np.uint8) < 9).astype(np.uint8)
    assert_allclose(fc.PCA(5).fit(rows).explained_variance_, reference.pca(rows, 5)[0], rtol=1e-9)


@pytest.mark.parametrize("solver", ["auto", "dense", "lanczos"])
def test_twenty_equal_eigenvalues_are_all_found(solver):
    values = np.r_[np.full(20, 9.0), np.linspace(3, 0.1, 400)]
    model = fc.PCA(22, solver=solver).fit(with_spectrum(values, 600, 700))
    assert_allclose(599 * model.explained_variance_, values[:22])


@pytest.mark.parametrize(
    ("wanted", "kept"), [(1, 1), (1.0, 9), (0.999999999, 9), (500, 9), (None, 9), (1e-9, 1)]
)
def test_n_components(wanted, kept):
    assert fc.PCA(wanted).fit(random_rows((10, 30))).n_components_ == kept


@pytest.mark.parametrize("wanted", [0, -1, 0.0, 1.5, np.nan, "mle", True])
def test_bad_n_components(wanted):
    with pytest.raises((ValueError, TypeError), match="n_components"):
        fc.PCA(wanted).fit(random_rows((10, 30)))


@pytest.mark.parametrize("shape", [(1, 5), (4, 9), (9, 4), (300, 900)])
@pytest.mark.parametrize("value", [np.uint8(200), np.float32(0.1), 0.1])
def test_no_variance_is_an_error(shape, value):
    with pytest.raises(ValueError, match="no variance"):
        fc.PCA(2).fit(np.full(shape, value))


@pytest.mark.parametrize("shape", [(50, 30), (30, 500)])
def test_the_rounding_of_offset_float32_is_not_rank(shape):
    rows = (with_spectrum([90, 50, 20], *shape) + 100).astype(np.float32)
    assert fc.PCA(whiten=True).fit(rows).n_components_ == 3


def test_parameters_set_after_fitting_do_not_reach_the_saved_axes(tmp_path):
    rows = random_rows((9, 5))
    model = fc.PCA(2).fit(rows).set_params(whiten=True)
    model.save(tmp_path / "model")
    assert_array_equal(fc.load(tmp_path / "model").transform(rows), model.transform(rows))


def test_fit_makes_no_float_copy():
    rows = random_rows((300, 60_000), np.uint8)
    tracemalloc.start()
    fc.PCA(5).fit(rows).transform(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes


def test_orl_reference_values(orl):
    train, _ = orl.split(5)
    model = fc.PCA().fit(train.images)
    assert model.n_components_ == 199
    assert_allclose(
        model.explained_variance_[:3], [3073962.659, 2050107.732, 1170200.550], atol=1e-3
    )
    assert model.explained_variance_ratio_[:70].sum() == pytest.approx(0.89999624, abs=1e-8)
    assert fc.PCA(0.9).fit(train.images).n_components_ == 71
    errors = [model.reconstruction_error(orl.images[2:3], k)[0] for k in (10, 70, 150, 199)]
    assert_allclose(errors, [2579.00, 1268.33, 412.72, 0], atol=0.01)


def test_fitted_axes_cannot_be_edited_behind_the_projector():
    model = fc.PCA(2).fit(random_rows((9, 200), np.uint8))
    before = model.components_.copy()
    with pytest.raises(ValueError, match="read-only"):
        model.components_ *= -1
    assert_array_equal(model.components_, before)


def test_float32_features_of_unequal_scale_are_whitened():
    random = np.random.default_rng(0)
    X = random.normal(size=(2000, 60)) * random.permutation(np.geomspace(1, 1e5, 60))
    scores = fc.PCA(whiten=True).fit_transform(X.astype(np.float32))
    assert_allclose(np.cov(scores.T), np.eye(60), atol=1e-5)


@pytest.mark.parametrize("weakest", [1, 1e-4])
def test_tall_float32_keeps_its_smallest_variances(weakest):
    random = np.random.default_rng(0)
    turn = np.linalg.qr(random.normal(size=(80, 80)))[0]
    X = (random.normal(size=(9000, 80)) * np.geomspace(2, weakest, 80) @ turn).astype(np.float32)
    expected = np.linalg.eigvalsh(np.cov(X.T, dtype=float))[::-1]
    assert_allclose(fc.PCA().fit(X).explained_variance_, expected, rtol=1e-5)


@pytest.mark.parametrize("shape", [(30, 50), (600, 450)])
@pytest.mark.parametrize("wanted", [5, 0.3, None])
def test_the_first_axes_can_be_dropped(shape, wanted):
    X = random_rows(shape)
    full, rest = fc.PCA().fit(X), fc.PCA(wanted, drop_first=3).fit(X)
    left = X - X @ full.components_[:3].T @ full.components_[:3]
    expected = fc.PCA(wanted).fit(left)
    assert_close(rest.components_, expected.components_, 1e-6)
    assert_close(rest.explained_variance_ratio_, expected.explained_variance_ratio_, 1e-9)


@pytest.mark.parametrize("count", [-1, 4])
def test_dropping_too_many_or_few_is_named(count):
    with pytest.raises(ValueError, match="drop_first"):
        fc.PCA(drop_first=count).fit(random_rows((9, 4)))
