"""Data frames' columns are checked as scikit-learn checks them."""

from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency

import facecore as fc
from facecore.core.estimator import clone
from tests.reference import blobs

ROWS, LABELS = blobs(3, 10, 6)
FRAME = pd.DataFrame(ROWS, columns=list("abcdef"))
ESTIMATORS = [fc.PCA(4), fc.FLD(), fc.SVC(), fc.NearestTemplate(), fc.Scaler(), fc.WCCN()]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)

pytestmark = pytest.mark.filterwarnings("error:.*feature names")


def answers(model, X):
    return model.predict(X) if hasattr(model, "predict") else model.transform(X)


@each_estimator
def test_scikit_learn_agrees(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@each_estimator
@pytest.mark.parametrize("frame", [FRAME, pd.DataFrame(ROWS)], ids=["named", "numbered"])
def test_reordered_columns_are_refused(estimator, frame):
    model = clone(estimator).fit(frame, LABELS)
    assert len(answers(model, frame)) == len(frame)
    with pytest.raises(ValueError, match="same order"):
        answers(model, frame[frame.columns[::-1]])


@each_estimator
def test_names_last_until_the_next_fit(estimator):
    model = clone(estimator).fit(FRAME, LABELS)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(ROWS * np.nan, LABELS)
    assert model.feature_names_in_.tolist() == list("abcdef")
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        answers(model, ROWS)
    assert not hasattr(model.fit(pd.DataFrame(ROWS), LABELS), "feature_names_in_")
    with pytest.warns(UserWarning, match="fitted without feature names"):
        answers(model, FRAME)


@pytest.mark.parametrize("estimator", [*ESTIMATORS, fc.eigenfaces()], ids=repr)
@pytest.mark.filterwarnings("ignore::facecore.CalibrationWarning")
def test_names_are_saved(estimator, tmp_path):
    clone(estimator).fit(FRAME, LABELS).save(tmp_path / "model")
    model = fc.load(tmp_path / "model")
    assert model.feature_names_in_.tolist() == list("abcdef")
    assert len(answers(model, FRAME)) == len(FRAME)
    with pytest.raises(ValueError, match="same order"):
        answers(model, FRAME[list("fedcba")])


def test_a_scaler_takes_back_its_own_output():
    scaler = fc.Scaler()
    assert np.allclose(scaler.inverse_transform(scaler.fit_transform(X=FRAME)), ROWS)


def test_a_named_tuple_is_cloned_as_one():
    size = namedtuple("Size", "height width")(20, 16)
    assert clone(fc.Recognizer(size=size)).size.width == 16


@pytest.mark.filterwarnings("error:X does not have valid feature names")
def test_evaluation_checks_a_frame_once():
    model = fc.eigenfaces().fit(FRAME[::2], LABELS[::2])
    assert fc.evaluate(model, FRAME[1::2], LABELS[1::2]).accuracy > 0.5
    with pytest.raises(ValueError, match="same order"):
        fc.evaluate(model, FRAME[list("fedcba")], LABELS)
