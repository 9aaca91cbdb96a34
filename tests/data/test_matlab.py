import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from facecore.data import load_faces, make_faces, read_images, resize_images
from facecore.data.sources import matlab
from tests.data.files import noise

SQUARE = make_faces(3, 1, (32, 32)).images
LABELS = [[1.0], [2.0], [2.0]]


def as_rows(images):
    return np.array([image.ravel(order="F") for image in images])


def load(folder, size=None, **variables):
    savemat(folder / "faces.mat", variables)
    return load_faces(folder / "faces.mat", size=size)


ROWS = as_rows(SQUARE)


@pytest.mark.parametrize("matrix", [ROWS, ROWS.T, ROWS / 255, ROWS * 1.0, ROWS.astype(np.uint16)])
@pytest.mark.parametrize("names", [("fea", "gnd"), ("X", "Y")])
def test_upright_faces_and_integer_labels(tmp_path, names, matrix):
    faces = load(tmp_path, **dict(zip(names, (matrix, LABELS), strict=True)))
    assert_array_equal(faces.images, SQUARE)
    assert (faces.labels.tolist(), faces.labels.dtype) == ([1, 2, 2], np.int64)


@pytest.mark.parametrize("dtype", [str, object])
def test_names(tmp_path, dtype):
    names = ["Al", "Zoë", "Maria"]
    assert load(tmp_path, X=ROWS, Y=np.array(names, dtype)).people == names


def test_square_faces_are_resized(tmp_path):
    faces = load(tmp_path, (20, 16), X=ROWS, Y=LABELS)
    assert_array_equal(faces.images, resize_images(SQUARE, (20, 16)))


@pytest.mark.parametrize("size", [(55, 44), (64, 49)])  # the second has 56 x 56 pixels
@pytest.mark.parametrize("order", "FC")
def test_other_sizes_are_found(tmp_path, size, order):
    images = make_faces(3, 1, size).images
    rows = images.reshape(3, -1, order=order)
    assert_array_equal(load(tmp_path, size, X=rows, Y=LABELS).images, images)
    assert_array_equal(load_faces(tmp_path / "faces.mat").images, images)
    with pytest.raises(ValueError, match=rf"size=\({size[0]}, {size[1]}\)"):
        load_faces(tmp_path / "faces.mat", size=size[::-1])


def test_a_size_that_the_pixels_do_not_show_is_asked_for(tmp_path):
    images = np.array([noise(seed) for seed in range(3)])
    with pytest.raises(ValueError, match=r"120 pixels.*size="):
        load(tmp_path, X=as_rows(images), Y=LABELS)
    assert load_faces(tmp_path / "faces.mat", size=(12, 10)).size == (12, 10)


def as_cells(images):
    cells = np.empty(len(images), object)
    cells[:] = list(images)
    return cells


@pytest.mark.parametrize(
    "variables",
    [
        {"X": ROWS, "gnd": LABELS},
        {"X": ROWS.T, "l": [1, 2, 2]},
        {"x": SQUARE.reshape(3, -1), "label": LABELS, "height": 32, "about": "three faces"},
        {"pictures": SQUARE.transpose(1, 2, 0), "who": LABELS, "trainIdx": [1, 3]},
        {"pictures": SQUARE.transpose(2, 1, 0), "who": LABELS},
        {"pictures": SQUARE, "who": LABELS},
        {"rgb": np.stack([SQUARE] * 3).transpose(2, 3, 0, 1), "who": LABELS},
        {"fea": ROWS / 255 + 1e-15, "gnd": LABELS, "pose": [5, 7, 9]},
        {"set": {"faces": ROWS, "people": LABELS}},
        {"cells": as_cells(SQUARE), "who": LABELS},
    ],
    ids="-".join,
)
def test_variables_are_found_by_their_shapes(tmp_path, variables):
    faces = load(tmp_path, **variables)
    assert_array_equal(faces.images, SQUARE)
    assert faces.labels.tolist() == [1, 2, 2]


def test_two_readings_are_settled_by_exclude(tmp_path):
    with pytest.raises(ValueError, match=r"A with pose or A with who.*exclude="):
        load(tmp_path, A=ROWS, pose=[5, 7, 9], who=LABELS)
    assert load_faces(tmp_path / "faces.mat", exclude="pose").people == [1, 2]


def test_other_faces_in_the_file_are_listed(tmp_path):
    faces = load(tmp_path, X=ROWS, y=LABELS, Xtest=ROWS[:2], ytest=LABELS[:2])
    assert [(path[-6:], reason.kind) for path, reason in faces.skipped] == [
        (":Xtest", "other_variable")
    ]


def test_faces_of_unit_length_are_not_left_black(tmp_path):
    unit = ROWS / np.linalg.norm(ROWS, axis=1, keepdims=True)
    assert load(tmp_path, X=unit, Y=LABELS).images.max() == 255


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"data": ROWS}, r"holds data \(3, 1024\)"),
        ({"X": ROWS, "Y": [1, 2]}, "a label for each face"),
        ({"X": ROWS, "Y": [1, 2, np.nan]}, "whole numbers"),
        ({"X": ROWS, "Y": np.eye(3)}, "one vector"),
        ({"X": np.stack([ROWS.T] * 5, axis=1), "Y": LABELS}, "each person's shots"),
        ({"X": ROWS - 300.0, "Y": LABELS}, "pixels run from"),
    ],
)
def test_bad_contents(tmp_path, variables, message):
    with pytest.raises(ValueError, match=rf"faces\.mat.*{message}"):
        load(tmp_path, **variables)


@pytest.mark.parametrize("length", [0, 50, 1000, -8])
def test_truncated_file(tmp_path, length):
    savemat(file := tmp_path / "faces.mat", {"Y": LABELS, "X": ROWS})
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"faces\.mat.*damaged"):
        load_faces(file)


def test_limit_is_read_from_the_header(tmp_path):
    savemat(file := tmp_path / "faces.mat", {"X": ROWS, "Y": LABELS})
    shape, huge = np.int32(ROWS.shape).tobytes(), np.int32([10**6, 1024]).tobytes()
    file.write_bytes(file.read_bytes().replace(shape, huge, 1))
    with pytest.raises(ValueError, match=r"faces\.mat.*limit"):
        load_faces(file)


@pytest.mark.parametrize("faces", [{"X": ROWS}, as_cells(SQUARE)], ids=["struct", "cells"])
def test_limit_holds_inside_structs_and_cells(tmp_path, monkeypatch, faces):
    monkeypatch.setattr(matlab, "MAX_MATLAB_VALUES", 3000)
    with pytest.raises(ValueError, match=r"3,072 values, past the limit"):
        load(tmp_path, data=faces, Y=LABELS)


def test_faces_that_show_no_way_up_are_reported(tmp_path):
    ramps = np.add.outer(np.arange(32), np.arange(32))[None] * np.arange(1, 4)[:, None, None]
    with pytest.warns(UserWarning, match="which way is up"):
        load(tmp_path, X=as_rows(ramps), Y=LABELS)


@pytest.mark.parametrize("size", [(24, 24), (32, 32), (48, 42)])
@pytest.mark.parametrize("order", "FC")
def test_faces_all_lit_from_one_side_come_out_upright(tmp_path, data_folder, size, order):
    images = read_images(sorted(data_folder.glob("yaleb/*/*A+070E+00*")), size=size)
    faces = load(tmp_path, X=images.reshape(len(images), -1, order=order), Y=np.arange(len(images)))
    assert_array_equal(faces.images, images)


def test_real_files(data_folder):
    assert load_faces(data_folder / "mat/ORL.mat").images.shape == (400, 32, 32)
    assert len(load_faces(data_folder / "mat/warpPIE10P.mat", size=(55, 44)).people) == 10
    assert load_faces(data_folder / "mat/warpPIE10P.mat").size == (55, 44)


@pytest.mark.parametrize("size", [(32, 32), (56, 46), (112, 92)])
@pytest.mark.parametrize("order", "FC")
def test_real_faces_come_out_upright(tmp_path, orl, size, order):
    images = resize_images(orl.images[::10], size)
    faces = load(tmp_path, X=images.reshape(40, -1, order=order), Y=np.arange(40))
    assert_array_equal(faces.images, images)
