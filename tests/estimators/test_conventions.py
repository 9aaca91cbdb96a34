"""What code written for scikit-learn expects of an estimator, beyond `check_estimator`."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition, neighbors, svm
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import facecore as fc
from tests.reference import assert_close, blobs, random_rows

TRANSFORMERS = [fc.PCA(2), fc.FLD(), fc.Scaler(), fc.WCCN(), fc.PLDA(), fc.KernelPCA(2), fc.LPP()]


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_names_and_frames(transformer, check):
    getattr(estimator_checks, check)(type(transformer).__name__, clone(transformer))


def test_names_pass_through_a_pipeline_and_its_clones():
    X, y = load_wine(return_X_y=True, as_frame=True)
    columns = make_column_transformer((fc.Scaler(), ["ash"]), (fc.PCA(2), list(X.columns[3:])))
    pipeline = clone(make_pipeline(columns, fc.FLD()).set_output(transform="pandas")).fit(X, y)
    assert list(pipeline[0].transform(X).columns) == ["scaler__ash", "pca__pca0", "pca__pca1"]
    assert list(pipeline.get_feature_names_out()) == ["fld0", "fld1"]
    assert pipeline.score(X, y) > 0.7


@pytest.mark.filterwarnings("error")
def test_frames_stay_out_of_a_recognizer_and_images_stay_arrays(faces):
    steps = [fc.TanTriggs(), fc.Concatenate([fc.LBP(grid=2), fc.HOG()]), fc.PCA(9), fc.FLD()]
    expected = make_pipeline(*steps).fit_transform(faces.images, faces.labels)
    with sklearn.config_context(transform_output="pandas"):
        pipeline = clone(make_pipeline(*steps))
        frame = pipeline.fit_transform(faces.images, faces.labels)
        assert fc.fisherfaces().fit(faces).score(faces) == 1
    assert isinstance(frame, pd.DataFrame)
    assert_close(frame, expected, 1e-4)
    assert len(pipeline[1].get_feature_names_out()) == pipeline[2].n_features_in_


def test_weights_are_routed_to_fit_and_score():
    (X, y), weights = blobs(3, 20, 4, spread=2), np.arange(60) % 4
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        fc.SVC().set_fit_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="sample_weight"):
            make_pipeline(fc.PCA(3), fc.SVC()).fit(X, y, sample_weight=weights)
        scores = []
        for pca, svc in [
            (fc.PCA(3), fc.SVC(gamma=0.1)),
            (decomposition.PCA(3), svm.SVC(gamma=0.1)),
        ]:
            svc.set_fit_request(sample_weight="w").set_score_request(sample_weight=True)
            pipeline = clone(make_pipeline(pca, svc)).fit(X, y, w=weights + 1)
            scores.append(pipeline.score(X, y, sample_weight=weights))
        assert_allclose(*scores)
        search = GridSearchCV(make_pipeline(fc.PCA(), fc.FLD()), {"pca__n_components": [1, 3]})
        assert search.fit(X, y).best_score_ > 0.4
        with pytest.raises(TypeError, match="groups"):
            fc.SVC().set_fit_request(groups=True)


@pytest.mark.parametrize(("classes", "size"), [(4, 15), (2, 500)])
def test_weighted_svc_agrees(classes, size):
    X, y = blobs(classes, size, 5, spread=2)
    weights = np.random.default_rng(0).uniform(0, 5, len(y)) * (np.arange(len(y)) % 5 > 0)
    options = {"tol": 1e-7, "class_weight": {0: 2}, "decision_function_shape": "ovo"}
    ours, theirs = (each(**options).fit(X, y, weights) for each in (fc.SVC, svm.SVC))
    assert_close(ours.decision_function(X), theirs.decision_function(X), 1e-4)
    assert_array_equal(ours.support_vectors_, X[ours.support_])
    assert ours.score(X, y, weights) == pytest.approx(theirs.score(X, y, weights))


def test_a_weight_is_so_many_copies():
    (X, y), weights = blobs(4, 8, 3, spread=2), np.arange(32) % 3
    weights[y == 3] = 0
    weighted = fc.SVC(gamma=0.2, tol=1e-9).fit(X, y, weights)
    copied = fc.SVC(gamma=0.2, tol=1e-9).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_close(weighted.decision_function(X), copied.decision_function(X), 1e-5)


@pytest.mark.parametrize("weights", [[1, 2], [0] * 4, [1, 1, -1, 1], [1, np.nan, 1, 1]])
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        fc.SVC().fit(np.eye(4), [0, 1, 0, 1], sample_weight=weights)


@pytest.mark.parametrize("priors", [None, [0.1, 0.9], [0.7, 0.2, 0.1]])
def test_fld_agrees(priors):
    X, y = blobs(len(priors or "abcd"), 2000, 5, spread=2)
    ours = fc.FLD(shrinkage=None, priors=priors).fit(X[:-300], y[:-300])
    theirs = LinearDiscriminantAnalysis(priors=priors).fit(X[:-300], y[:-300])
    # Releases of scikit-learn divide the scatter by n or by n - c.
    assert_close(ours.predict_proba(X), theirs.predict_proba(X), 1e-3)
    assert_close(ours.coef_, theirs.coef_, 1e-3)
    assert_close(ours.intercept_, theirs.intercept_, 1e-3)
    assert_close(np.abs(ours.transform(X)), np.abs(theirs.transform(X)), 1e-3)
    assert_allclose((X @ ours.coef_.T + ours.intercept_).squeeze(), ours.decision_function(X))


@pytest.mark.parametrize("priors", [[1], [0, 1], [-1, 2]])
def test_bad_priors_are_named(priors):
    with pytest.raises(ValueError, match="priors"):
        fc.FLD(priors=priors).fit(*blobs(2, 5, 3))


@pytest.mark.parametrize(("shape", "count"), [((40, 6), 2), ((40, 6), 6), ((12, 30), 4)])
def test_pca_likelihood_agrees(shape, count):
    X, probes = random_rows(shape), random_rows(shape, seed=1)
    ours, theirs = fc.PCA(count).fit(X), decomposition.PCA(count, svd_solver="full").fit(X)
    assert_allclose(ours.singular_values_, theirs.singular_values_)
    assert ours.noise_variance_ == pytest.approx(theirs.noise_variance_)
    assert_allclose(ours.score_samples(probes), theirs.score_samples(probes))
    assert fc.PCA(count, whiten=True).fit(X).score(probes) == pytest.approx(theirs.score(probes))


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("metric", ["euclidean", "mahalanobis"])
def test_neighbours_vote_alike(weights, metric):
    X, y = blobs(6, 10, 4, spread=3)
    X, probes = X * [1, 5, 0.1, 2], np.vstack([X[:5] * [1, 5, 0.1, 2], random_rows((40, 4))])
    params = {"VI": np.linalg.inv(np.cov(X.T))} if metric == "mahalanobis" else None
    options = {"n_neighbors": 4, "weights": weights, "metric": metric}
    theirs = neighbors.KNeighborsClassifier(algorithm="ball_tree", metric_params=params, **options)
    ours = fc.NearestTemplate(**options).fit(X[:30], y[:30]).add(X[30:], y[30:])
    assert_array_equal(ours.predict(probes), theirs.fit(X, y).predict(probes))
    assert_close(ours.predict_proba(probes), theirs.predict_proba(probes), 1e-9)
    assert_close(ours.kneighbors(probes)[0], theirs.kneighbors(probes)[0], 1e-9)


def test_a_tied_vote_can_go_to_the_nearest():
    gallery = fc.NearestTemplate(n_neighbors=9).fit([[0], [1], [2]], ["a", "b", "c"])
    assert gallery.predict([[2]]) == "a"
    assert gallery.set_params(break_ties=True).predict([[2]]) == "c"


def test_search_needs_no_labels():
    X = random_rows((30, 4))
    ours, theirs = fc.NearestTemplate(n_neighbors=3).fit(X), neighbors.NearestNeighbors().fit(X)
    assert_array_equal(ours.kneighbors(return_distance=False), theirs.kneighbors(None, 3)[1])
    assert ours.add(X[:2] + 9).predict(X[:2] + 9).shape == (2,)
    assert ours.labels_.tolist() == list(range(32))
    copies = fc.NearestTemplate().fit(np.ones((4, 2)))
    assert copies.kneighbors()[1].ravel().tolist() == [1, 0, 0, 0]


def test_scikit_learns_face_example_runs_with_the_import_swapped(faces):
    X, y = faces.images.reshape(len(faces), -1) / 255, faces.labels

    def scores(pca, kernel_pca, svc):
        model = make_pipeline(
            pca(n_components=20, svd_solver="full", whiten=True, random_state=42),
            kernel_pca(20, kernel="linear", random_state=42),
            svc(kernel="rbf", class_weight="balanced", tol=1e-6, random_state=42),
        )
        return model.fit(X[::2], y[::2]).decision_function(X[1::2])

    expected = scores(decomposition.PCA, decomposition.KernelPCA, svm.SVC)
    assert_allclose(scores(fc.PCA, fc.KernelPCA, fc.SVC), expected, atol=1e-3)
    with pytest.raises(ValueError, match="svd_solver"):
        fc.PCA(svd_solver="fast").fit(X)
