import numpy as np
import pytest
from numpy.testing import assert_array_equal

from facecore.data import Faces, Skipped
from tests.data.files import noise


@pytest.fixture
def faces():
    skipped = [Skipped("README", "not an image")]
    return Faces(noise(0, (8, 6, 5)), np.array(list("ababbbac")), list("01234567"), skipped, True)


def test_repr(faces):
    faces.images[7] = faces.images[0]
    expected = "<Faces: 8 images of 3 people, 6 high x 5 wide, detected, 1 skipped, 1 duplicated>"
    assert repr(faces) == expected


def test_images_that_differ_in_one_pixel_are_no_duplicates(faces):
    faces.images[1] = faces.images[0]
    faces.images[1, 0, 0] ^= 1
    assert faces.duplicates == []


@pytest.mark.parametrize(
    ("selection", "rows"),
    [(-1, [7]), (slice(1, 3), [1, 2]), ([4, 0], [4, 0]), (np.arange(8) > 5, [6, 7]), ([], [])],
)
def test_subsets(faces, selection, rows):
    subset = faces[selection]
    assert_array_equal(subset.images, faces.images[rows])
    assert_array_equal(subset.labels, faces.labels[rows])
    assert (subset.paths, subset.detect) == (list(map(str, rows)), True)


def test_split_takes_each_persons_first_images(faces):
    train, test = faces.split(2)
    assert (train.paths, test.paths) == (list("01237"), list("456"))


def test_random_split(faces):
    train, test = faces.split(2, random_state=0)
    assert sorted(train.labels) == list("aabbc")
    assert sorted(train.paths + test.paths) == faces.paths
    assert faces.split(2, random_state=0)[0].paths == train.paths
    assert any(faces.split(2, seed)[0].paths != train.paths for seed in range(1, 5))


@pytest.mark.parametrize(("count", "error"), [(0, ValueError), (4, ValueError), (0.5, TypeError)])
def test_bad_split(faces, count, error):
    with pytest.raises(error, match="train_per_person"):
        faces.split(count)
