"""What every estimator promises, checked on each."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import facecore as fc
from tests.reference import assert_close, blobs, random_rows

ESTIMATORS = [
    fc.PCA(4),
    fc.FLD(),
    fc.SVC(),
    fc.NearestTemplate(),
    fc.Scaler(),
    fc.WCCN(),
    fc.PLDA(),
    fc.KernelPCA(4),
    fc.LPP(),
    fc.CRC(),
    fc.CRC(n_components=9),
    fc.NearestTemplate("mahalanobis", n_neighbors=3, weights="distance"),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
ROWS, LABELS = random_rows((30, 140), np.uint8), np.arange(30) % 3

LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda X: X.astype(X.dtype.newbyteorder(">")),
    "unaligned": lambda X: np.frombuffer(b"." + X.tobytes(), X.dtype, offset=1).reshape(X.shape),
    "read-only": lambda X: np.frombuffer(X.tobytes(), X.dtype).reshape(X.shape),
    "list": np.ndarray.tolist,
    "frame": pd.DataFrame,
    "images": lambda X: X.reshape(len(X), 10, 14),
}
TYPES = [np.uint8, np.int16, np.int64, np.float16, np.float32, np.float64, np.longdouble]


def answers(model, X):
    if isinstance(model, fc.NearestTemplate):
        return model.kneighbors(X, 2)[0]
    return model.transform(X) if hasattr(model, "transform") else model.decision_function(X)


def expected_failures(estimator):
    """scikit-learn's own SVC fails this too; test_svc.py checks it with a finer `tol`."""
    name = "check_sample_weight_equivalence_on_dense_data"
    return {name: "SMO stops at tol"} if isinstance(estimator, fc.SVC) else {}


@parametrize_with_checks([fc.PCA(), *ESTIMATORS], expected_failed_checks=expected_failures)
def test_scikit_learn_conformance(estimator, check):
    check(estimator)


@each_estimator
@given(layout=st.sampled_from(sorted(LAYOUTS)), dtype=st.sampled_from(TYPES))
def test_type_and_layout_change_nothing(estimator, layout, dtype):
    X = LAYOUTS[layout](ROWS.astype(dtype))
    expected = answers(clone(estimator).fit(ROWS.astype(float), LABELS), ROWS.astype(float))
    assert_close(answers(clone(estimator).fit(X, LABELS), X), expected, 1e-4)
    assert_array_equal(np.reshape(X, ROWS.shape), ROWS)


@each_estimator
def test_memory_mapped_input(estimator, tmp_path):
    np.save(tmp_path / "rows.npy", ROWS)
    X = np.load(tmp_path / "rows.npy", mmap_mode="r")
    expected = answers(clone(estimator).fit(ROWS, LABELS), ROWS)
    assert_array_equal(answers(clone(estimator).fit(X, LABELS), X), expected)


def with_value(value):
    rows = ROWS.astype(float)
    rows[-1, -1] = value
    return rows


@each_estimator
@pytest.mark.parametrize(
    ("X", "message"),
    [
        (with_value(np.nan), "NaN"),
        (with_value(-np.inf), "infinity"),
        (np.ma.masked_greater(ROWS, 250), "masked"),
        (ROWS[:0], "0 sample"),
        (ROWS[:, :0], "0 feature"),
        (ROWS[0], "Reshape"),
        (ROWS.reshape(30, 2, 7, 10), "colour"),
        ([[1, 2], [3]], "one shape"),
    ],
)
def test_bad_input_is_named_and_leaves_the_model_as_it_was(estimator, X, message):
    model = clone(estimator).fit(ROWS, LABELS)
    before = answers(model, ROWS)
    with pytest.raises(ValueError, match=message):
        model.fit(X, LABELS)
    with pytest.raises(ValueError, match=message):
        answers(model, X)
    assert_array_equal(answers(model, ROWS), before)


@each_estimator
def test_values_whose_squares_overflow_are_refused(estimator):
    with pytest.raises(ValueError, match="rescale"):
        clone(estimator).fit(with_value(1e200), LABELS)


@each_estimator
def test_transposed_images_are_refused(estimator):
    model = clone(estimator).fit(ROWS.reshape(30, 10, 14), LABELS)
    with pytest.raises(ValueError, match=r"14 x 10 .* fitted on 10 x 14"):
        answers(model, ROWS.reshape(30, 14, 10))


@each_estimator
def test_saved_and_pickled_copies_answer_the_same(estimator, tmp_path):
    model = clone(estimator).fit(ROWS, LABELS)
    model.save(tmp_path / "model")
    for copy in (fc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.get_params() == model.get_params()
        assert_array_equal(answers(copy, ROWS), answers(model, ROWS))


@pytest.mark.parametrize(
    "classifier",
    [fc.FLD(), fc.SVC(), fc.NearestTemplate(), fc.NearestTemplate(n_neighbors=3), fc.CRC()],
    ids=repr,
)
@pytest.mark.parametrize(
    "names",
    [["Zoë", "1", ""], [10**18, -1, 0], [2**63, -1, 10**30], ["Zoë", 10**18, -1], [1, "1", 2]],
)
def test_labels_come_back_as_given(classifier, names, tmp_path):
    X, y = blobs(3, 5, 4, spread=0.01)
    labels = [names[code] for code in y]
    clone(classifier).fit(X, labels).save(tmp_path / "model")
    predicted = fc.load(tmp_path / "model").predict(X).tolist()
    assert predicted == labels
    assert list(map(type, predicted)) == list(map(type, labels))


@pytest.mark.slow
def test_they_work_inside_scikit_learn():
    X, y = blobs(3, 30, 20)
    pipeline = make_pipeline(fc.PCA(), fc.Scaler(), fc.FLD(), fc.SVC())
    grid = GridSearchCV(pipeline, {"pca__n_components": [1, 8]}, cv=3, n_jobs=2).fit(X, y)
    assert grid.best_params_ == {"pca__n_components": 8}
    assert cross_val_score(fc.NearestTemplate(), X, y).mean() > 0.9
    for classifier in (fc.SVC(), fc.FLD()):
        probabilities = CalibratedClassifierCV(classifier, cv=3).fit(X, y).predict_proba(X)
        assert np.mean(probabilities.argmax(axis=1) == y) > 0.9
