import csv
import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import facecore as fc
from facecore.photos.shapes import CROP_POINTS
from tests.photos.scenes import DRAWN, caltech, portrait, scene

A, B = DRAWN.images[0], DRAWN.images[3]


def points(face):
    return face.landmarks @ [1, 1j]


def test_every_face_is_found_and_the_main_one_is_first(detector):
    faces = fc.find_faces(scene((A, 50, 70, 0.7), (B, 220, 160, 1.5)), detector=detector)
    middles = [
        (left + width / 2, top + height / 2)
        for top, left, height, width in (each.box for each in faces)
    ]
    assert_allclose(middles, [(220, 165), (50, 72)], atol=15)
    for face in faces:
        top, left, height, width = face.box
        assert (
            (face.landmarks > (left, top)) & (face.landmarks < (left + width, top + height))
        ).all()
        assert (face.image.shape, face.image.dtype) == ((112, 112, 3), np.uint8)
        assert 0.5 < face.confidence <= 1
    assert pickle.loads(pickle.dumps(faces)) == faces


@pytest.mark.parametrize("shape", [(1, 1), (3, 40_000), (90, 120)])
def test_an_empty_picture_has_no_face(detector, shape):
    assert fc.find_faces(np.full(shape, 90, np.uint8), detector=detector) == []


def test_a_bystander_is_ignored_and_a_rival_is_refused_by_name(detector, tmp_path):
    (tmp_path / "anna").mkdir()
    for name, faces in {
        "alone": [(A, 200, 150, 1.5)],
        "bystander": [(A, 200, 150, 1.6), (B, 50, 60, 0.7)],
        "rival": [(A, 140, 150, 1.3), (B, 280, 150, 1.2)],
        "nobody": [],
    }.items():
        Image.fromarray(scene(*faces)).save(tmp_path / f"anna/{name}.png")
    with pytest.raises(fc.InputError, match=r"rival\.png: 2 faces"):
        fc.read_images(tmp_path / "anna/rival.png", detect=detector)
    faces = fc.load_faces(tmp_path, detect=detector, on_error="skip")
    assert faces.images.shape == (2, 112, 112)
    assert np.prod(fc.pretrained_embedding().transform(faces.images), axis=0).sum() > 0.9
    assert [each.kind for each in faces.skipped] == ["no_face", "several_faces"]


def test_threads_change_nothing(detector):
    photos = list(map(portrait, range(6)))
    one_by_one = [fc.read_images(photo, size=(40, 32), detect=detector)[0] for photo in photos]
    assert_array_equal(fc.read_images(photos, size=(40, 32), detect=detector), one_by_one)


@pytest.mark.parametrize(
    ("value", "error"), [("yes", ValueError), (False, ValueError), (1, TypeError)]
)
def test_a_wrong_detector_is_named(value, error):
    with pytest.raises(error, match="yunet"):
        fc.find_faces(A, detector=value)


def test_all_forms_of_a_photo_give_one_face(detector, data_folder):
    path = caltech(data_folder, 2)[0]
    photo = Image.open(path)
    (expected,) = fc.find_faces(path, detector=detector)
    for form in (io.BytesIO(path.read_bytes()), photo, np.asarray(photo.convert("RGBA"))):
        (face,) = fc.find_faces(form, detector=detector)
        assert face == expected
        assert_array_equal(face.image, expected.image)
    red, _, blue = expected.image[60:80, 30:80].mean(axis=(0, 1))
    assert red > blue


def test_the_crop_is_framed_as_networks_expect(detector, data_folder):
    crop = fc.find_faces(caltech(data_folder, 3)[0], detector=detector)[0].image
    assert np.abs(points(fc.find_faces(crop, detector=detector)[0]) - CROP_POINTS).mean() < 3


@pytest.mark.parametrize("scale", [0.3, 7])
def test_landmarks_follow_the_scale(detector, data_folder, scale):
    photo = Image.open(caltech(data_folder, 3)[0]).crop((0, 0, 420, 280))
    scaled = photo.resize((round(420 * scale), round(280 * scale)))
    plain, other = (points(fc.find_faces(each, detector=detector)[0]) for each in (photo, scaled))
    assert np.abs((other + 0.5 + 0.5j) / scale - 0.5 - 0.5j - plain).mean() < 2


@pytest.mark.parametrize("degrees", [30, -60, 90, 180])
def test_landmarks_follow_a_tilt(detector, data_folder, degrees):
    photo = Image.open(data_folder / "lfw-158/Colin_Powell/Colin_Powell_0004.jpg")
    turned = photo.rotate(degrees, Image.Resampling.BILINEAR)
    plain, other = (points(fc.find_faces(each, detector=detector)[0]) for each in (photo, turned))
    middle, turn = 124.5 + 124.5j, np.exp(1j * np.radians(degrees))
    assert np.abs((other - middle) * turn + middle - plain).mean() < 2


@pytest.mark.slow
def test_the_faces_in_groups_are_found(detector, data_folder):
    with (data_folder / "groups/boxes.csv").open() as file:
        rows = list(csv.DictReader(file))
    found = {
        name: np.array(
            [face.box for face in fc.find_faces(data_folder / "groups" / name, detector=detector)]
        )
        for name in {row["file"] for row in rows}
    }
    hits = 0
    for row in rows:
        top, left, side = (int(row[name]) for name in ("top", "left", "height"))
        middles = found[row["file"]].reshape(-1, 4) @ [1j, 1, 0.5j, 0.5]
        hits += np.any(np.abs(middles - complex(left + side / 2, top + side / 2)) < side / 2)
    assert hits >= {"yunet": 42, "haar": 35}[detector]
    assert sum(map(len, found.values())) <= hits + 4


@pytest.mark.parametrize("degrees", [50, -65])
def test_a_tilted_head_in_an_upright_group_is_aligned(yunet_file, data_folder, degrees):
    upright, other = (Image.open(caltech(data_folder, person)[1]) for person in (2, 7))
    group = Image.new("RGB", (1100, 600))
    group.paste(other)
    group.paste(upright.rotate(degrees, Image.Resampling.BILINEAR, expand=True), (500, 0))
    tilted = max(fc.find_faces(group), key=lambda face: face.box[1])
    assert fc.compare(tilted.image, upright).distance < 0.1


@pytest.mark.slow
def test_few_things_are_taken_for_faces(detector, data_folder):
    false_faces = 0
    for path in sorted((data_folder / "caltech").glob("*/*.jpg"))[::28]:
        photo = np.asarray(Image.open(path))
        _, left, _, width = fc.find_faces(photo, detector=detector)[0].box
        room = np.hstack([photo[:, : max(left - 30, 1)], photo[:, left + width + 30 :]])
        false_faces += len(fc.find_faces(room, detector=detector))
    assert false_faces <= 2
