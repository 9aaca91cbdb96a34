"""Each named method, and each new kind of step, lives a recognizer's whole life."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc
from facecore.recognition.recipes import METHODS

FACES = fc.make_faces(people=7, shots=4, size=(32, 28))
# Dropping three axes takes five images.
MODELS = {name: make for name, make in METHODS.items() if name != "eigenfaces-drop3"} | {
    "mahalanobis metric": lambda: fc.Recognizer([fc.PCA(6), fc.NearestTemplate("mahalanobis")]),
    "mahalanobis alone": lambda: fc.Recognizer([fc.Resize(4), fc.NearestTemplate("mahalanobis")]),
}


@pytest.mark.parametrize("method", MODELS)
def test_from_one_image_to_many_and_back(method, tmp_path):
    train, test = FACES.split(3)
    model = MODELS[method]().fit(train[:1])
    for part in (train[1:2], train[2:4], train[4:]):
        assert len(model.identify(test)) == 7
        model.enroll(part)
    model.remove("s1").save(tmp_path / "model")
    loaded, fresh = fc.load(tmp_path / "model"), MODELS[method]().fit(train[3:])
    assert_array_equal(loaded.predict(test), fresh.predict(test))
    assert_allclose(loaded.decision_function(test), fresh.decision_function(test), 1e-4, 1e-5)
    assert loaded.threshold_ == pytest.approx(fresh.threshold_)
    for label in fresh.classes_:
        model.remove(label)
    assert model.identify(test.images[0])[0].label is None
