"""Steps that users write, other libraries' steps, and scikit-learn's tools on a recognizer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.preprocessing import StandardScaler

import facecore as fc


class Wrapper:
    """Has neither get_params nor fit_transform, and keeps its state in an inner object."""

    def __init__(self):
        self.pca = fc.PCA(20)

    def fit(self, X, y=None):
        self.pca.fit(X)

    def transform(self, X):
        return self.pca.transform(X)


class UpperHalf:
    def fit(self, images, y=None):
        return self

    def transform(self, images):
        assert images.ndim == 3
        images[:, images.shape[1] // 2 :] = 0  # in place, which must harm nothing
        return images


def test_a_step_is_copied_and_never_changed(faces):
    (train, test), step = faces.split(4), Wrapper()
    model = fc.Recognizer([step, fc.NearestTemplate()]).fit(train)
    fc.search(model, {"nearesttemplate__metric": ["cosine", "euclidean"]}, faces, cv=2)
    fc.evaluate(model, faces, cv=2)
    assert_array_equal(model.predict(test), fc.eigenfaces(20).fit(train).predict(test))
    assert not hasattr(step.pca, "components_")


def test_a_step_gets_images_also_in_a_branch(faces):
    images = faces.images.copy()
    branches = fc.Concatenate([[UpperHalf(), fc.LBP(grid=2)], Wrapper(), StandardScaler()])
    model = fc.Recognizer([UpperHalf(), branches, fc.NearestTemplate()]).fit(images, faces.labels)
    assert model.transform(images).shape == (len(faces), 4 * 59 + 20 + 40 * 32)
    assert model.remove("s1").score(faces[6:]) == 1
    assert_array_equal(images, faces.images)


def test_a_branch_that_learns_is_saved(faces, tmp_path):
    model = fc.Recognizer([fc.Concatenate([fc.PCA(5), fc.LBP(grid=2)]), fc.NearestTemplate()])
    model.fit(faces).save(tmp_path / "model")
    assert fc.load(tmp_path / "model").identify(faces) == model.identify(faces)


@pytest.mark.parametrize("freeze", [fc.Frozen, FrozenEstimator])
def test_frozen_axes_stay_and_are_saved(freeze, faces, tmp_path):
    axes = fc.PCA(10).fit(faces.images[:30])
    model = fc.Recognizer([freeze(axes), fc.Scaler(), fc.NearestTemplate()]).fit(faces[30:60])
    model.enroll(faces[60:]).save(tmp_path / "model")
    for each in model, fc.load(tmp_path / "model").fit(faces[30:]):
        assert_array_equal(each.named_steps_["pca"].components_, axes.components_)
        assert each.score(faces[30:]) == 1


def test_what_cannot_be_frozen(faces):
    with pytest.raises(fc.NotFittedError, match="before freezing"):
        fc.Recognizer([fc.Frozen(fc.PCA()), fc.NearestTemplate()]).fit(faces)
    with pytest.raises(TypeError, match="then a classifier"):
        fc.Recognizer([FrozenEstimator(fc.FLD().fit(faces.images, faces.labels))]).fit(faces)


def test_the_highest_score_is_the_prediction(recipe, faces):
    model, probes = recipe().fit(faces), faces.images[:, ::-1]
    scores = model.decision_function(probes)
    assert_array_equal(model.classes_[scores.argmax(axis=1)], model.predict(probes))
    if recipe is not fc.pca_svm:
        people, distances = model.rank(probes)
        assert_allclose(np.take_along_axis(-scores, people, axis=1), distances)


@pytest.mark.parametrize(("people", "scorer"), [(2, "roc_auc"), (12, "top_k_accuracy")])
def test_scorers_and_calibration(people, scorer, faces):
    train, test = faces[: 6 * people].split(4)
    model = fc.fisherfaces().fit(train)
    assert get_scorer(scorer)(model, test.images, test.labels) > 0.8
    calibrated = CalibratedClassifierCV(fc.fisherfaces(), cv=2).fit(train.images, train.labels)
    assert_allclose(calibrated.predict_proba(test.images).sum(axis=1), 1)


@pytest.mark.parametrize("most", [1, 300])
def test_the_top_people_are_those_of_brute_force(most):
    random = np.random.default_rng(0)
    owners = np.r_[np.arange(400), np.zeros(most, int)]
    X = random.normal(size=(400, 8))[owners] + 0.01 * random.normal(size=(len(owners), 8))
    model, probes = fc.Recognizer([fc.NearestTemplate()]).fit(X, owners), X[:40] + 0.1
    people, distances = model.rank(probes, 3)
    everyone = model.rank(probes)
    assert_array_equal(people, everyone.people[:, :3])
    assert_allclose(distances, everyone.distances[:, :3])
