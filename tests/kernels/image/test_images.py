import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import facecore as fc
from facecore._kernels.image.lbp import RING
from tests.reference import assert_close, random_rows

SHAPES = [(9, 9), (16, 48), (37, 23), (70, 65)]


def blur(image, sigma):
    return ndimage.gaussian_filter(image, sigma, mode="nearest", radius=int(np.ceil(3 * sigma)))


def resize(image, shape):
    picture = Image.fromarray(image.astype(np.float32))
    return np.asarray(picture.resize(shape[::-1], Image.Resampling.BILINEAR), np.float64)


@pytest.mark.parametrize("side", [1, 20, 90])
@pytest.mark.parametrize("shape", SHAPES)
def test_resize_matches_pillow(shape, side):
    images = random_rows((3, *shape), np.uint8)
    resized = fc.Resize(side).transform(images)
    assert_close(resized, [resize(image, resized.shape[1:]) for image in images], 1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_equalize(shape):
    images = random_rows((3, *shape), np.uint8) // 3 + 20
    for image, result in zip(images, fc.Equalize().transform(images), strict=True):
        below = np.bincount(image.ravel()).cumsum()[image] - np.sum(image == image.min())
        assert_allclose(result, 255 * below / below.max(), atol=0.5001)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
@pytest.mark.parametrize("shape", SHAPES)
def test_tan_triggs(shape, dtype):
    images = random_rows((3, *shape), np.uint8).astype(dtype)
    for image, result in zip(images, fc.TanTriggs().transform(images), strict=True):
        lifted = image.astype(np.float64) ** 0.2
        detail = blur(lifted, 1) - blur(lifted, 2)
        detail /= np.mean(np.abs(detail) ** 0.1) ** 10
        detail /= np.mean(np.minimum(np.abs(detail), 10) ** 0.1) ** 10
        assert_close(result, 10 * np.tanh(detail / 10), 2e-4)


@pytest.mark.parametrize(("radius", "grid"), [(1, (1, 1)), (3, (3, 2))])
@pytest.mark.parametrize("shape", SHAPES)
def test_lbp(shape, radius, grid):
    images = random_rows((2, *shape), np.uint8) // 32
    results = fc.LBP(radius, grid=grid, uniform=False).transform(images)
    for image, result in zip(images, results, strict=True):
        codes = sum(
            (np.roll(image, (-radius * down, -radius * right), (0, 1)) >= image) << bit
            for bit, (down, right) in enumerate(RING)
        )[radius:-radius, radius:-radius]
        rows, columns = (
            np.arange(n) * cells // n for n, cells in zip(codes.shape, grid, strict=True)
        )
        cells = [codes[np.ix_(rows == i, columns == j)] for i, j in np.ndindex(grid)]
        expected = [np.bincount(cell.ravel(), minlength=256) / cell.size for cell in cells]
        assert_close(result, np.concatenate(expected), 1e-6)


def gabor_magnitude(image, wavelength, angle):
    sigma = 0.6 * wavelength
    down, right = np.ogrid[(slice(-np.ceil(3 * sigma), np.ceil(3 * sigma) + 1),) * 2]
    envelope = np.exp(-(down**2 + right**2) / (2 * sigma**2))
    envelope /= envelope.sum()
    wave = envelope * np.exp(
        2j * np.pi / wavelength * (down * np.sin(angle) + right * np.cos(angle))
    )
    response = ndimage.correlate(image, wave - wave.sum() * envelope, mode="nearest")
    return np.abs(response)[1::2, 1::2]


@pytest.mark.parametrize("directions", [1, 3, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_gabor(shape, directions):
    image = random_rows(shape, np.uint8)
    lifted = (image / image.mean() + 0.01) ** 0.2
    angles = np.pi * np.arange(directions) / directions
    maps = np.array([gabor_magnitude(lifted, size, angle) for size in (3, 5) for angle in angles])
    maps /= maps.mean(axis=0) + 0.3 * maps.mean() + 1e-6
    cells = tuple(round(6 * size / np.sqrt(maps[0].size)) for size in maps.shape[1:])
    roots = np.sqrt([resize(each, cells) for each in maps])
    expected = np.array([each - 0.6 * blur(each, 1.5) for each in roots]) / np.linalg.norm(roots)
    result = fc.Gabor((3, 5), directions=directions, grid=6).transform(image[None])
    assert_close(result[0], expected.ravel(), 1e-4)


@pytest.mark.parametrize("step", [fc.TanTriggs(), fc.Gabor()])
@pytest.mark.parametrize("shape", [(1, 1), (2, 40), (21, 19)])
def test_a_blank_has_no_detail(step, shape):
    blanks = np.array([0, 77, 255], np.uint8)[:, None, None] * np.ones(shape, np.uint8)
    assert_array_equal(step.transform(blanks), 0)
