from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc
from facecore.photos import pretrained
from facecore.photos.shapes import CROP_POINTS, MIRRORED, Similarity, five_points

CROPS = fc.make_faces(people=10, shots=4, size=(112, 112))


def test_the_weights_are_small():
    assert Path(pretrained.__file__).with_name("weights.npz").stat().st_size < 8e6


def test_a_vector_depends_on_its_face_alone():
    embedding = fc.pretrained_embedding()
    vectors = embedding.transform(CROPS.images[:20])
    assert (vectors.dtype, vectors[0].nbytes <= 2000) == (np.float32, True)
    assert_allclose(np.linalg.norm(vectors, axis=1), 1, 1e-6)
    assert_allclose(embedding.transform(CROPS.images[17:18])[0], vectors[17], atol=1e-4)
    assert_allclose(embedding.transform(CROPS.images[:2] / 255), vectors[:2], atol=1e-3)
    assert (np.vecdot(embedding.transform(CROPS.images[:4, :, ::-1]), vectors[:4]) > 0.9).all()


@pytest.mark.parametrize(
    "images", [np.zeros((2, 112, 112)), np.ones((1, 1, 1)), np.ones((1, 9, 300))]
)
def test_blank_images_give_numbers(images):
    assert np.isfinite(fc.pretrained_embedding().transform(images)).all()


def test_changing_a_copy_leaves_the_pretrained_one():
    fc.pretrained_embedding().set_params(n_components=3)
    assert fc.pretrained_embedding().n_components == 480


def test_landmarks_are_in_the_images_own_pixels():
    landmarks = fc.pretrained_embedding().landmarks_
    plain = landmarks.transform(CROPS.images[:3])
    doubled = landmarks.transform(fc.resize_images(CROPS.images[:3], (224, 224))[:, :, 10:-10])
    assert np.abs(doubled - (2 * plain + (0.5 - 10, 0.5))).mean() < 1.5
    mirror = landmarks.transform(CROPS.images[:3, :, ::-1])[:, MIRRORED] * (-1, 1) + (111, 0)
    assert np.abs(mirror - plain).mean() < 1
    assert np.abs(five_points(landmarks.mean_shape_ @ [1, 1j]) - CROP_POINTS).max() < 4


@pytest.mark.parametrize("seed", range(5))
def test_a_similarity_is_recovered(seed):
    scale, shift, *points = np.random.default_rng(seed).normal(size=18).view(complex)
    found = Similarity.between(np.array(points), scale * np.array(points) + shift)
    assert_allclose(np.ravel(found), [scale, shift])


@pytest.mark.slow
def test_landmarks_learn_to_follow_a_shift():
    rng, face = np.random.default_rng(0), CROPS.images[0]
    shape = fc.pretrained_embedding().landmarks_.transform(face[None])[0]
    shifts = rng.integers(-7, 8, (120, 2))
    crops = np.array([np.roll(face, shift, axis=(1, 0)) for shift in shifts])
    landmarks = fc.Landmarks().fit(crops[:100], shape + shifts[:100, None])
    assert np.abs(landmarks.transform(crops[100:]) - shape - shifts[100:, None]).mean() < 0.5


def test_it_learns_and_saves_a_metric_of_ones_own(tmp_path):
    train, test = CROPS.split(3)
    embedding = fc.FaceEmbedding(views=[(fc.HOG(2), 1.5, 18, 6)]).fit(train.images, train.labels)
    vectors = embedding.transform(test.images)
    gallery = fc.NearestTemplate("cosine").fit(embedding.transform(train.images), train.labels)
    assert gallery.score(vectors, test.labels) >= 0.9
    embedding.save(tmp_path / "own.npz")
    assert_array_equal(fc.load(tmp_path / "own.npz").transform(test.images), vectors)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"views": [fc.HOG()]}, "views must"), ({"landmarks": "68"}, "landmarks must")],
)
def test_wrong_parameters_are_named(options, words):
    with pytest.raises(TypeError, match=words):
        fc.FaceEmbedding(**options).fit(CROPS.images[:8], CROPS.labels[:8])
