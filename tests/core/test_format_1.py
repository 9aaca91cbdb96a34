"""Files that format 1 wrote, which must never be written again, open whole."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import facecore as fc

FOLDER = Path(__file__).parent / "version-1"
FIRST, LATER = (
    json.loads((FOLDER / name).read_text("utf-8"))
    for name in ("answers.json", "later-answers.json")
)
with np.load(FOLDER / "later-images.npz") as images:
    TRAIN, LABELS, PROBES = images["train"], images["labels"], images["test"]


def distances(model, probes):
    return [match.distance for match in model.identify(probes)]


@pytest.mark.parametrize("name", ["fisherfaces", "svm"])
def test_frozen_axes_give_the_same_distances_at_every_level(name, level):
    found = distances(fc.load(FOLDER / f"{name}.npz"), np.load(FOLDER / "probes.npy"))
    assert_allclose(found, FIRST[name]["distances"], 2e-3, 1e-4)


@pytest.mark.parametrize("name", FIRST)
def test_whoever_was_named_still_is(name):
    found = fc.load(FOLDER / f"{name}.npz").predict(np.load(FOLDER / "probes.npy")).tolist()
    pairs = [pair for pair in zip(found, FIRST[name]["labels"], strict=True) if pair[1] is not None]
    assert pairs
    assert np.mean([ours == theirs for ours, theirs in pairs]) >= 0.75


@pytest.mark.parametrize("name", sorted(LATER.keys() - {"detecting"}))
def test_everyone_is_there_and_the_model_goes_on(name, tmp_path):
    model = fc.load(FOLDER / f"{name}.npz")
    assert model.labels_.tolist() == LATER[name]["people"]
    enrolled = np.isin(LABELS, model.classes_)
    assert model.score(TRAIN[enrolled], LABELS[enrolled]) == 1
    model.enroll(PROBES[-1, ::-1], "new").save(tmp_path / "model")
    assert fc.load(tmp_path / "model").identify(PROBES[-1, ::-1])[0].label == "new"


@pytest.mark.parametrize(
    "name", ["eigenfaces-enrolled", "fisherfaces-removed", "svm-changed", "lbph-changed"]
)
def test_steps_that_cannot_be_inverted_answer_as_they_did(name):
    model = fc.load(FOLDER / f"{name}.npz")
    assert model.predict(PROBES).tolist() == LATER[name]["predictions"]
    assert_allclose(distances(model, PROBES), LATER[name]["distances"], 2e-3, 1e-4)


def test_a_model_that_had_no_later_enrolment_keeps_its_threshold():
    model, expected = fc.load(FOLDER / "fisherfaces-removed.npz"), LATER["fisherfaces-removed"]
    assert model.threshold_ == pytest.approx(expected["threshold"], 1e-4)
    assert [match.label for match in model.identify(PROBES)] == expected["labels"]


@pytest.mark.parametrize("name", ["default-enrolled", "wccn-removed", "wccn-refilled"])
@pytest.mark.filterwarnings("error")
def test_recovered_records_give_what_one_fit_gives(name):
    model, enrolled = fc.load(FOLDER / f"{name}.npz"), np.isin(LABELS, LATER[name]["people"])
    steps = [step.__sklearn_clone__() for step in model.steps_]
    fresh = fc.Recognizer(steps).fit(TRAIN[enrolled], LABELS[enrolled])
    assert_allclose(distances(model, PROBES), distances(fresh, PROBES), 2e-3, 1e-4)
    assert model.threshold_ == pytest.approx(fresh.threshold_, 2e-3)
    model.remove(LABELS[enrolled][0])


def test_removing_says_that_frozen_axes_keep_a_trace(tmp_path):
    fc.load(FOLDER / "eigenfaces-enrolled.npz").save(tmp_path / "model")
    with pytest.warns(UserWarning, match="keep a trace"):
        assert "s1" not in fc.load(tmp_path / "model").remove("s1").classes_


def test_a_detecting_model_keeps_its_framing_and_answers():
    pytest.importorskip("cv2")
    model, expected = fc.load(FOLDER / "detecting.npz"), LATER["detecting"]
    photos = sorted(FOLDER.glob("photo-*.png"))
    assert [match.label for match in model.identify(photos)] == expected["labels"]
    assert_allclose(distances(model, photos), expected["distances"], 0.02)
    assert model.threshold_ == pytest.approx(expected["threshold"], 1e-4)
