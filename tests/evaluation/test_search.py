import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import loguniform
from sklearn.base import clone
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import facecore as fc
from tests.reference import blobs

SEARCHES = [
    (fc.pca_svm(), {"pca__n_components": [3, 9, 0.8], "svc__gamma": [0.01, 0.3]}),
    (fc.pca_svm(9), {"scaler__method": ["standard", "minmax"], "pca__whiten": [False, True]}),
    (fc.fisherfaces(), {"fld__shrinkage": [0.001, 0.5], "pca__n_components": [12, 30]}),
    (fc.eigenfaces(), {"pca__n_components": [0.5, 0.9], "nearesttemplate__metric": ["manhattan"]}),
    (fc.Recognizer(), {"resize__side": [24, 32], "wccn__ridge": [0.01, 10]}),
    (fc.FLD(), {"n_components": [2, None]}),
    (fc.Recognizer(), {"steps": [[fc.NearestTemplate()], [fc.PCA(4), KNeighborsClassifier(3)]]}),
]


@pytest.mark.parametrize(("model", "grid"), SEARCHES)
def test_scores_are_those_of_a_plain_refit(model, grid, faces):
    folds = fc.kfold(faces.labels, 3)
    result = fc.search(model, grid, faces, cv=folds)
    assert len(result.candidates) == np.prod([len(values) for values in grid.values()])
    for candidate in result.candidates:
        plain = clone(model).set_params(**candidate.params)
        assert_allclose(
            candidate.fold_scores, cross_val_score(plain, faces.images, faces.labels, cv=folds)
        )
        assert candidate.seconds > 0
    assert result.best_score == pytest.approx(max(each.score for each in result.candidates))
    assert result.best_model.score(faces.images, faces.labels) > 0.5


def test_shared_steps_are_fitted_once_a_fold(faces, monkeypatch):
    fits, fit = [], fc.PCA.fit
    monkeypatch.setattr(fc.PCA, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    grid = {"pca__n_components": [3, 5, 8], "svc__C": [1, 10]}
    fc.search(fc.pca_svm().set_params(false_accept_rate=None), grid, faces, cv=4)
    assert len(fits) == 4 + 1


def test_random_search_is_seeded():
    def drawn(grid, seed):
        result = fc.search(fc.SVC(), grid, *blobs(3, 6, 2), cv=2, n_iter=4, random_state=seed)
        return [candidate.params["C"] for candidate in result.candidates]

    for grid in ({"C": loguniform(1, 9), "kernel": ["rbf", "linear"]}, {"C": np.arange(1, 10)}):
        assert drawn(grid, 0) == drawn(grid, 0) != drawn(grid, 1)
        assert len(set(drawn(grid, 0))) == 4


def test_a_failing_candidate_is_recorded(faces):
    result = fc.search(fc.eigenfaces(), {"pca__n_components": [0, 5, 9]}, faces, cv=2)
    assert [row["error"] is None for row in result.table] == [False, True, True]
    assert "n_components must be at least 1" in result.candidates[0].error
    assert np.isfinite(result.best_model.threshold_)
    grid = [{"steps": [[fc.PCA()]]}, {"false_accept_rate": [2, 0.1]}]
    assert fc.search(fc.lbph(), grid, faces, cv=2).best_params == {"false_accept_rate": 0.1}
    with pytest.raises(ValueError, match="Every candidate failed"):
        fc.search(fc.eigenfaces(), {"pca__n_components": [0]}, faces, cv=2)
    with pytest.raises(ValueError, match="no parameter 'svc__C'"):
        fc.search(fc.eigenfaces(), {"svc__C": [1]}, faces, cv=2)


def test_a_candidate_that_cannot_converge_does_not_stall_it():
    X, y = blobs(12, 8, 2, spread=3)
    with pytest.warns(fc.ConvergenceWarning):
        result = fc.search(fc.SVC(kernel="poly", degree=7), {"gamma": [4000, 0.01]}, X + 9, y, cv=2)
    assert np.isfinite([candidate.score for candidate in result.candidates]).all()


def test_a_precomputed_kernel_is_cut_both_ways():
    X, y = blobs(3, 12, 3, spread=2)
    scores = [
        fc.search(fc.SVC(kernel=kernel), {}, data, y, cv=3).best_score
        for kernel, data in (("linear", X), ("precomputed", X @ X.T))
    ]
    assert scores[0] == scores[1]


@pytest.mark.parametrize(
    ("cv", "folds"), [(3, 3), ("loo", 18), (KFold(4), 4), ([([0, 1, 2], [3])], 1)]
)
def test_kinds_of_cv(cv, folds):
    result = fc.search(fc.NearestTemplate(), {}, *blobs(3, 6, 2), cv=cv)
    assert len(result.candidates[0].fold_scores) == folds


@pytest.mark.parametrize("cv", [1, "ten", [], [([0, 1], [1])], [([0], [99])], [([0], [])]])
def test_bad_cv(cv):
    with pytest.raises(ValueError, match=r"cv|folds"):
        fc.search(fc.NearestTemplate(), {}, *blobs(3, 6, 2), cv=cv)


def test_ten_folds_of_three_images_and_a_single(faces):
    few = faces.split(3)[0][:-2]
    with pytest.warns(UserWarning, match="1 with a single image .* 11 with fewer than 10"):
        folds = fc.kfold(few.labels)
    assert_array_equal(np.sort(np.concatenate([test for _, test in folds])), np.arange(33))
    assert all(set(few.labels[train]) == set(few.labels) for train, _ in folds)
    assert 0 < fc.search(fc.fisherfaces(), {}, few, cv=folds).best_score <= 1


def test_orl_reference_table(orl):
    folds = fc.kfold(orl.labels, shuffle=False)
    assert_array_equal(folds[3][1], np.arange(3, 400, 10))
    settings = [(20, 0.04), (20, 0.025), (30, 0.025)]
    grid = [{"pca__n_components": [k], "svc__gamma": [gamma]} for k, gamma in settings]
    result = fc.search(
        fc.pca_svm(C=10, kernel="sigmoid"), grid, orl.images, np.arange(400) // 10, cv=folds
    )
    assert_allclose([400 * each.score for each in result.candidates], [389, 389, 390], atol=1.001)
