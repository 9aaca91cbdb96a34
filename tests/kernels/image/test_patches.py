import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import map_coordinates

import facecore as fc
from facecore._kernels.image.patches import sample_patches


def pooling(inputs, cells):
    step = inputs / cells
    centres = (np.arange(cells) + 0.5) * step - 0.5
    weights = np.maximum(0, 1 - np.abs(np.arange(inputs) - centres[:, None]) / step)
    return weights / weights.sum(axis=1, keepdims=True)


def plain_hog(image, grid, directions):
    gradient = image[1:-1, 2:] - image[1:-1, :-2] + 1j * (image[2:, 1:-1] - image[:-2, 1:-1])
    apart = 2 * np.pi / directions
    angles = np.angle(gradient)[..., None] - apart * np.arange(directions)
    votes = np.abs(gradient)[..., None] * np.maximum(0, np.cos(angles) - np.cos(apart))
    down, across = (pooling(length, grid) for length in gradient.shape)
    histograms = np.einsum("ir,jc,rcd->jid", down, across, votes).ravel()
    return histograms / histograms.sum()


@pytest.mark.parametrize("seed", range(12))
def test_hog_is_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    grid, directions = int(rng.integers(1, 7)), int(rng.integers(4, 33))
    images = rng.integers(0, 256, (3, *rng.integers(grid + 2, 60, 2)))
    images = images.astype([np.uint8, np.float32, np.float64][seed % 3])
    expected = [plain_hog(image.astype(float), grid, directions) for image in images]
    assert_allclose(fc.HOG(grid, directions=directions).transform(images) ** 2, expected, atol=2e-6)


def test_hog_of_one_grey_is_zero():
    assert not fc.HOG().transform(np.full((1, 20, 20), 9, np.uint8)).any()


@pytest.mark.parametrize("seed", range(12))
def test_patches_are_bilinear_samples(seed):
    rng = np.random.default_rng(seed)
    images = rng.integers(0, 256, (2, *rng.integers(2, 50, 2)), np.uint8)
    side = int(rng.integers(1, 35))
    frames = rng.normal(size=(2, 5, 6)).view(complex) * [15, 1, 1] + [15 + 15j, 0, 0]
    offsets = np.arange(side) - (side - 1) / 2
    for image, own, patches in zip(
        images, frames, sample_patches(images, frames, side), strict=True
    ):
        for (middle, right, down), patch in zip(own, patches, strict=True):
            at = middle + right * offsets + down * offsets[:, None]
            expected = map_coordinates(image, [at.imag, at.real], float, order=1, mode="nearest")
            assert_allclose(patch, expected, atol=0.6)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf, 1e30])
def test_no_frame_reaches_outside_the_image(wild):
    images = np.full((1, 9, 9), 7, np.uint8)
    assert (sample_patches(images, np.full((1, 2, 3), complex(wild, wild)), 18) == 7).all()
