import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.spatial.distance import cdist

from facecore.data import load_faces, make_faces, read_images
from tests.data.files import noise, skipped_names

pytest.importorskip("cv2")


def write_photo(path, faces, scale=1.0):
    photo = Image.fromarray(noise(0, (4, 5)) // 2 + 60).resize((480, 400))
    for number, face in enumerate(faces):
        pasted = Image.fromarray(face).resize((int(92 * scale), int(112 * scale)))
        photo.paste(pasted, (int(40 * scale) + 200 * number, 30))
    path.parent.mkdir(exist_ok=True)
    photo.save(path)
    return path


def test_no_face_and_several_are_reported_by_name(tmp_path):
    drawn = make_faces(2, 1).images
    write_photo(tmp_path / "a/one.png", drawn[:1])
    with pytest.raises(ValueError, match=r"none\.png: No face"):
        read_images(write_photo(tmp_path / "a/none.png", []), detect=True)
    with pytest.raises(ValueError, match=r"two\.png: 2 faces"):
        read_images(write_photo(tmp_path / "a/two.png", drawn), detect=True)
    faces = load_faces(tmp_path, detect=True, on_error="skip")
    assert (faces.images.shape, faces.detect) == ((1, 112, 92), True)
    assert skipped_names(faces) == {"none.png", "two.png"}


def test_a_tiny_image_has_no_face(tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "dot.png")
    with pytest.raises(ValueError, match="No face"):
        read_images(tmp_path / "dot.png", detect=True)


def test_threads_change_nothing(tmp_path):
    drawn = make_faces(6, 1).images
    paths = [write_photo(tmp_path / f"{i}.png", [face], 1 + i / 4) for i, face in enumerate(drawn)]
    one_by_one = [read_images(path, size=(40, 40), detect=True)[0] for path in paths]
    assert_array_equal(read_images(paths, size=(40, 40), detect=True), one_by_one)


def test_orl_faces_are_recognised_at_any_scale(tmp_path, data_folder):
    paths = [data_folder / f"orl/s{person}/1.pgm" for person in range(1, 21)]
    gallery = read_images(paths, detect=True).reshape(20, -1)
    for scale in (0.6, 1.5, 3):
        photos = [
            write_photo(tmp_path / f"{i}.jpg", [face], scale)
            for i, face in enumerate(read_images(paths))
        ]
        probes = read_images(photos, detect=True).reshape(20, -1)
        assert_array_equal(cdist(probes, gallery).argmin(axis=1), np.arange(20))
