"""The accuracy and open-set figures of docs/recognition.md."""

import re

import numpy as np
import pytest

import facecore as fc


def accuracy(make, train, test):
    return make().set_params(false_accept_rate=None).fit(train).score(test)


def named(model, probes):
    """The shares of the probes that get any name, and the right one."""
    labels = [match.label for match in model.identify(probes)]
    return np.mean([label is not None for label in labels]), np.mean(
        np.array(labels) == probes.labels
    )


def in_groups(faces, seed, *sizes):
    people = np.split(np.random.default_rng(seed).permutation(faces.people), np.cumsum(sizes))
    return [faces[np.isin(faces.labels, group)] for group in people]


def test_eigenfaces_names_177_of_200(orl):
    assert accuracy(fc.eigenfaces, *orl.split(5)) == 177 / 200


@pytest.mark.parametrize(
    ("make", "first", "random"),
    [(fc.Recognizer, 0.99, 0.99), (fc.fisherfaces, 0.93, 0.96), (fc.lbph, 0.92, 0.943)],
)
def test_orl(orl, make, first, random):
    assert accuracy(make, *orl.split(5)) >= first
    assert np.mean([accuracy(make, *orl.split(5, seed)) for seed in range(10)]) >= random


def test_yale_b_from_frontal_light_to_any(data_folder):
    faces = fc.load_faces(data_folder / "yaleb", size=(96, 84))
    lights = np.radians(
        [list(map(int, re.search(r"A([+-]\d+)E([+-]\d+)", path).groups())) for path in faces.paths]
    )
    frontal = np.cos(lights).prod(axis=1) >= np.cos(np.radians(12.5))
    assert frontal.sum() == 263
    assert accuracy(fc.Recognizer, faces[frontal], faces[~frontal]) >= 0.98


@pytest.mark.parametrize(
    ("name", "size", "shots", "least"),
    [("ORL", None, 5, 0.98), ("ORL", None, 1, 0.8), ("warpPIE10P", (55, 44), 2, 0.97)],
)
def test_small_faces(data_folder, name, size, shots, least):
    faces = fc.load_faces(data_folder / "mat" / f"{name}.mat", size=size)
    assert (
        np.mean([accuracy(fc.Recognizer, *faces.split(shots, seed)) for seed in range(5)]) >= least
    )


def test_orl_open_set(orl):
    rates = []
    for seed in range(20):
        known, strangers = in_groups(orl, seed, 30)
        train, test = known.split(5, seed)
        model = fc.Recognizer().fit(train)
        rates.append((named(model, strangers)[0], named(model, test)[1]))
    false_accepts, identified = np.mean(rates, axis=0)
    assert false_accepts <= 0.025
    assert identified >= 0.85


def test_people_enrolled_later_are_named(orl):
    rates = []
    for seed in range(8):
        first, later = in_groups(orl, seed, 30)
        enrolled, test = later.split(5)
        rates.append(named(fc.Recognizer().fit(first.split(5)[0]).enroll(enrolled), test)[1])
    assert np.mean(rates) >= 0.9


@pytest.fixture(scope="module")
def crowd():
    return fc.make_faces(400, 4, (40, 32))


@pytest.mark.slow
@pytest.mark.parametrize(("fitted", "enrolled"), [(30, 0), (200, 0), (15, 200)])
def test_the_false_accept_rate_holds_as_the_gallery_grows(recipe, crowd, fitted, enrolled):
    first, later, strangers = in_groups(crowd, 0, fitted, enrolled)
    model = recipe().fit(first)
    for start in range(0, len(later), 100):
        model.enroll(later[start : start + 100])
    assert named(model, strangers)[0] <= 0.03
    assert np.mean([model.verify(strangers, label) for label in model.classes_[:10]]) <= 0.03
