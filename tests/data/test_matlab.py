import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from facecore.data import load_faces, make_faces, resize_images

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
def test_other_faces_need_their_size(tmp_path, size):
    images = make_faces(3, 1, size).images
    assert_array_equal(load(tmp_path, size, X=as_rows(images), Y=LABELS).images, images)
    for wrong in (None, size[::-1]):
        with pytest.raises(ValueError, match=rf"size=\({size[0]}, {size[1]}\)"):
            load_faces(tmp_path / "faces.mat", size=wrong)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"data": ROWS}, "name the faces X"),
        ({"X": ROWS, "Y": [1, 2]}, "2 labels"),
        ({"X": ROWS, "Y": [1, 2, np.nan]}, "whole numbers"),
        ({"X": ROWS, "Y": np.eye(3)}, "one vector"),
        ({"X": ROWS - 300.0, "Y": LABELS}, "pixels run from"),
        ({"X": SQUARE, "Y": LABELS}, "one face a row"),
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


def test_real_files(data_folder):
    assert load_faces(data_folder / "mat/ORL.mat").images.shape == (400, 32, 32)
    assert len(load_faces(data_folder / "mat/warpPIE10P.mat", size=(55, 44)).people) == 10
