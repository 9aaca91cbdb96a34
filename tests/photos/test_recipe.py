import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc
from tests.photos.scenes import DRAWN, caltech, portrait, scene, side_by_side

EMPTY = np.full((64, 64), 90, np.uint8)


@pytest.fixture(scope="module")
def drawn_model(detector):
    return fc.Recognizer(detect=detector).fit(map(portrait, [0, 1, 3, 4]), ["a", "a", "b", "b"])


def test_a_photo_without_a_face_stops_no_other(drawn_model):
    first, empty, last = drawn_model.identify([portrait(0), EMPTY, portrait(3)], top=2)
    assert (first.label, last.label, len(last.candidates)) == ("a", "b", 2)
    assert (empty.label, empty.face, empty.candidates) == (None, None, [])
    assert first.face == fc.find_faces(portrait(0), detector=drawn_model.detect_)[0]
    assert drawn_model.identify_all(EMPTY) == []
    assert drawn_model.verify([portrait(0), EMPTY], "a").tolist() == [True, False]
    with pytest.raises(fc.InputError, match="image 1: No face"):
        drawn_model.predict([portrait(0), EMPTY])


def test_a_match_still_unpacks_into_three(drawn_model):
    (match,) = drawn_model.identify(portrait(0))
    label, _, _ = match
    assert (label, pickle.loads(pickle.dumps(match)).face) == ("a", match.face)


def test_rivals_are_identified_but_never_enrolled(drawn_model):
    photo = scene((DRAWN.images[0], 150, 150, 1.3), (DRAWN.images[3], 290, 150, 1.2))
    assert [match.label for match in drawn_model.identify_all(photo)] == ["a", "b"]
    assert drawn_model.predict(photo).tolist() == ["a"]
    with pytest.raises(fc.InputError, match="2 faces"):
        drawn_model.enroll(photo, "c")
    assert drawn_model.classes_.tolist() == ["a", "b"]


def test_one_face_of_a_group_can_be_enrolled(detector):
    photo = scene((DRAWN.images[0], 150, 150, 1.3), (DRAWN.images[3], 290, 150, 1.2))
    first, second = fc.find_faces(photo, detector=detector)
    model = fc.Recognizer(detect=detector).fit([first], ["a"]).enroll(second, "b")
    assert [match.label for match in model.identify([second, portrait(0)])] == ["b", "a"]
    assert model.predict([first, second]).tolist() == ["a", "b"]
    assert fc.compare(second, portrait(3), detector=detector).distance < 0.1


def test_faces_that_are_cut_already_are_not_searched_again(drawn_model):
    photos = [portrait(2), portrait(5)]
    crops = fc.read_images(photos, detect=drawn_model.detect_)
    assert_array_equal(drawn_model.transform(crops), drawn_model.transform(photos))


def test_identify_all_needs_a_detector(faces):
    with pytest.raises(ValueError, match="detect=True"):
        fc.eigenfaces().fit(faces).identify_all(faces.images[0])


def test_other_steps_get_aligned_faces(detector):
    model = fc.lbph().set_params(detect=detector, size=(56, 46))
    model.fit(map(portrait, [0, 3, 6]), ["a", "b", "c"])
    assert model.predict(scene((DRAWN.images[3], 100, 200, 1.4))).tolist() == ["b"]


def test_enrolling_and_removing_give_what_fit_does(drawn_model, tmp_path):
    model = fc.Recognizer(detect=drawn_model.detect_).fit([portrait(6)], ["c"])
    model.enroll([portrait(4), portrait(3)], "b").enroll([portrait(1), portrait(0)], "a")
    model.remove("c").save(tmp_path / "model.npz")
    model, probes = fc.load(tmp_path / "model.npz"), [portrait(2), portrait(9)]
    assert model.threshold_ == pytest.approx(drawn_model.threshold_, abs=1e-4)
    assert_allclose(
        model.decision_function(probes), drawn_model.decision_function(probes), atol=1e-4
    )


def test_a_photo_adds_at_most_two_kilobytes(tmp_path):
    pytest.importorskip("cv2")
    crops = fc.make_faces(people=11, shots=2, size=(112, 112))
    sizes = []
    for count in (2, 22):
        faces = fc.Faces(crops.images, crops.labels, crops.paths, detect="haar")[:count]
        fc.Recognizer().fit(faces).save(tmp_path / "model.npz")
        sizes.append((tmp_path / "model.npz").stat().st_size)
    assert sizes[0] < 8e6
    assert sizes[1] - sizes[0] <= 20 * 2000


def test_one_photo_of_one_person_is_enough(detector, data_folder):
    first, *others = caltech(data_folder, 2)[:4]
    strangers = [caltech(data_folder, person)[0] for person in (4, 7, 9)]
    model = fc.Recognizer(detect=detector).fit(first, ["anna"])
    assert [each.label for each in model.identify(others + strangers)] == ["anna"] * 3 + [None] * 3
    assert fc.compare(first, others[0], detector=detector).same
    result = fc.compare(first, strangers[0], detector=detector)
    assert not result
    assert result.distance == pytest.approx(model.identify(strangers[0])[0].distance, abs=1e-4)
    assert result.threshold == pytest.approx(model.threshold_, abs=1e-3)


def test_everyone_in_a_group_is_answered_for(detector, data_folder):
    known = {person: caltech(data_folder, person) for person in (2, 4, 7)}
    photos = [path for paths in known.values() for path in paths[:2]]
    model = fc.Recognizer(detect=detector).fit(photos, np.repeat(list(known), 2))
    group = side_by_side([known[7][3], caltech(data_folder, 9)[0], known[2][3]])
    matches = sorted(model.identify_all(group), key=lambda match: match.face.box[1])
    assert [match.label for match in matches] == [7, None, 2]


def test_compare_names_the_photo_without_a_face(detector):
    with pytest.raises(fc.InputError, match="image b: No face"):
        fc.compare(portrait(0), EMPTY, detector=detector)
    with pytest.raises(ValueError, match="false_accept_rate"):
        fc.compare(portrait(0), portrait(1), 0)


@pytest.mark.slow
def test_the_rate_of_strangers_holds_for_one_camera(detector, data_folder):
    faces = fc.load_faces(data_folder / "caltech", detect=detector, on_error="skip")
    assert len(faces) >= 420
    rng, rates = np.random.default_rng(0), []
    for people, shots in [(1, 1), (2, 1), (2, 3), (5, 4), (10, 3)]:
        known = np.isin(faces.labels, rng.choice(faces.people, people, replace=False))
        train, test = faces[known].split(shots)
        model = fc.Recognizer().fit(train)
        named = [match.label is not None for match in model.identify(faces[~known])]
        right = [match.label for match in model.identify(test)] == test.labels
        rates.append((np.mean(named), np.mean(right)))
    strangers, known = np.mean(rates, axis=0)
    assert strangers <= 0.025
    assert known >= 0.85


@pytest.mark.slow
def test_news_photos_are_named(yunet_file, data_folder):
    faces = fc.load_faces(data_folder / "lfw-158", detect="yunet", on_error="skip")
    assert len(faces) >= 0.97 * 1580
    train, test = faces.split(5)
    assert fc.Recognizer().fit(train).score(test) >= 0.93
