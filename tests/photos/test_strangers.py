import numpy as np
import pytest
from numpy.testing import assert_allclose

import facecore as fc
from facecore.photos.strangers import least_cosines

RATE = np.array([0.01])


def gallery(people, shots, *, own, shared):
    """Unit vectors whose cosine is about `own` within a person and `shared` between people."""
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(people), shots)
    vectors = (
        np.sqrt(shared) * rng.normal(size=480)
        + np.sqrt(own - shared) * rng.normal(size=(people, 480))[owners]
        + np.sqrt(1 - own) * rng.normal(size=(len(owners), 480))
    )
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True), owners


ONE_PHOTO = least_cosines(*gallery(1, 1, own=0.3, shared=0), RATE)


@pytest.mark.parametrize("people", [1, 2, 5])
def test_varied_photos_from_one_camera_do_not_relax_the_threshold(people):
    assert least_cosines(*gallery(people, 5, own=0.3, shared=0.15), RATE) > ONE_PHOTO - 0.02


def test_varied_photos_of_unlike_people_do():
    assert least_cosines(*gallery(5, 5, own=0.3, shared=0), RATE) < ONE_PHOTO - 0.1


def test_people_who_are_much_alike_tighten_it():
    assert least_cosines(*gallery(5, 5, own=0.65, shared=0.4), RATE) > ONE_PHOTO + 0.1


def test_one_photo_under_two_names_leaves_the_others_a_threshold():
    vectors, owners = gallery(3, 1, own=0.65, shared=0.08)
    vectors[1] = vectors[0]
    assert least_cosines(vectors, owners, RATE) < ONE_PHOTO + 0.1


@pytest.mark.parametrize(("people", "shots"), [(1, 1), (2, 3), (600, 2)])
def test_it_tightens_with_the_chance_and_ignores_the_order_of_enrolment(people, shots):
    vectors, owners = gallery(people, shots, own=0.5, shared=0.05)
    chances = 10.0 ** np.linspace(-8, -0.5, 16)
    cosines = least_cosines(vectors, owners, chances)
    assert (np.diff(cosines) <= 0).all()
    backwards = least_cosines(vectors[::-1].copy(), owners[-1] - owners[::-1], chances)
    assert_allclose(backwards, cosines, atol=1e-5)


@pytest.mark.slow
def test_one_person_under_many_lights_lets_no_strangers_in(yunet_file, data_folder):
    others = ["*A[+-]1*", "*A[+-]0[89]*", "*E-*", "*E+[02]0*", "*B[23]?_*"]
    faces = fc.load_faces(data_folder / "yaleb", detect="yunet", exclude=others, on_error="skip")
    named = []
    for person in faces.people:
        model = fc.Recognizer().fit(faces[faces.labels == person])
        strangers = faces[faces.labels != person]
        named += [match.label is not None for match in model.identify(strangers)]
    assert np.mean(named) <= 0.025
