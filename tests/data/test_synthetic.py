import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist

from facecore.data import make_faces


def test_eigenfaces_make_a_few_mistakes():
    train, test = make_faces().split()
    gallery, probes = (faces.images.reshape(200, -1).astype(float) for faces in (train, test))
    centred = gallery - gallery.mean(axis=0)
    values, vectors = (array[..., ::-1] for array in np.linalg.eigh(centred @ centred.T))
    count = np.searchsorted(values.cumsum(), 0.9 * values.sum()) + 1
    axes = centred.T @ vectors[:, :count] / np.sqrt(values[:count])
    nearest = cdist(probes @ axes, gallery @ axes).argmin(axis=1)
    assert 0.8 <= np.mean(train.labels[nearest] == test.labels) <= 0.95


@pytest.mark.parametrize("size", [(8, 8), (9, 50), (300, 250)])
def test_any_size(size):
    faces = make_faces(2, 3, size)
    assert (faces.images.shape, faces.images.dtype) == ((6, *size), np.uint8)
    assert faces.labels.tolist() == ["s1"] * 3 + ["s2"] * 3
    assert faces.duplicates == []


def test_the_seed_decides():
    assert_array_equal(make_faces(4, 5).images, make_faces(4, 5).images)
    assert (make_faces(1, 1).images != make_faces(1, 1, random_state=1).images).any()


def test_bad_count():
    with pytest.raises(ValueError, match="shots"):
        make_faces(2, 0)
