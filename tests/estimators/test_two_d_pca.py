import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc
from tests.reference import assert_close, random_rows


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_agrees_with_the_definition(dtype):
    images = random_rows((12, 9, 7), dtype)
    centered = images - images.mean(axis=0, dtype=float)
    values, vectors = np.linalg.eigh(sum(image.T @ image for image in centered) / 11)
    axes = vectors[:, ::-1][:, :3]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(3)])
    model = fc.TwoDPCA(3).fit(images)
    assert_allclose(model.explained_variance_, values[::-1][:3], rtol=1e-9)
    assert_close(model.transform(images), (centered @ axes).reshape(12, -1), 1e-5)


def test_all_the_axes_rebuild_the_images_after_loading(tmp_path):
    images = random_rows((6, 5, 4)) + 1e6
    model = fc.TwoDPCA().fit(images)
    model.save(tmp_path / "model")
    loaded, rows = fc.load(tmp_path / "model"), images.reshape(6, -1)
    assert_array_equal(loaded.transform(rows), model.transform(images))
    assert_allclose(loaded.inverse_transform(model.transform(images)), rows, atol=1e-8, rtol=0)


def test_a_share_keeps_the_fewest_axes_that_reach_it():
    shares = fc.TwoDPCA(0.6).fit(random_rows((20, 6, 12))).explained_variance_ratio_
    assert shares[:-1].sum() <= 0.6 < shares.sum()


@pytest.mark.parametrize(
    ("count", "X", "message"),
    [
        (2, random_rows((5, 12)), "height, width"),
        (0, random_rows((5, 3, 4)), "n_components"),
        (2, random_rows((1, 3, 4), np.uint8).repeat(5, axis=0), "no variance"),
    ],
)
def test_bad_input_is_named(count, X, message):
    with pytest.raises(ValueError, match=message):
        fc.TwoDPCA(count).fit(X)
