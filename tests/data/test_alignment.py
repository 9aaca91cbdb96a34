import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy.ndimage import center_of_mass

from facecore.data import align_face
from tests.data.files import noise


@pytest.mark.parametrize(
    ("left", "right"), [((100, 90), (130, 90)), ((60, 150), (220, 90)), ((90, 80), (140, 120))]
)
def test_eyes_land_in_their_places(left, right):
    y, x = np.mgrid[:240, :320]
    image = sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / 20) for a, b in (left, right))
    face = align_face(image, left, right, size=(100, 80))
    assert_allclose(center_of_mass(face[:, :40]), (39.5, 23.5), atol=0.1)
    assert_allclose(center_of_mass(face[:, 40:]), (39.5, 15.5), atol=0.1)


def test_an_aligned_file_is_unchanged(tmp_path):
    Image.fromarray(image := noise(0, (100, 80))).save(tmp_path / "a.png")
    aligned = align_face(tmp_path / "a.png", (23.5, 39.5), (55.5, 39.5), size=(100, 80))
    assert_array_equal(aligned, image, strict=True)


def test_shrinking_does_not_alias():
    assert align_face(noise(0, (600, 600)), (220, 250), (380, 250), size=(40, 40)).std() < 10


@pytest.mark.parametrize("left", [(9, 5), (6, 5), (1, 50), (np.nan, 1), (1, 2, 3)])
def test_bad_eyes(left):
    with pytest.raises(ValueError, match="left_eye"):
        align_face(noise(0), left, (6, 5))
