import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc
from tests.reference import assert_close

STEPS = [
    fc.Equalize(),
    fc.TanTriggs(),
    fc.LBP(),
    fc.Gabor(),
    fc.HOG(),
    fc.Concatenate([fc.LBP(), fc.Gabor()]),
]
each_step = pytest.mark.parametrize("step", STEPS, ids=repr)


def test_equalize_is_opencvs(faces):
    images = np.concatenate([faces.images, np.full_like(faces.images[:1], 7)])
    assert_array_equal(fc.Equalize().transform(images), [cv2.equalizeHist(each) for each in images])


@each_step
def test_bytes_and_unit_floats_give_the_same(step, faces):
    assert_close(step.transform(faces.images / 255), step.transform(faces.images), 2e-3)


@each_step
def test_a_result_depends_on_its_image_alone(step, faces):
    assert_array_equal(step.transform(faces.images[7:8]), step.transform(faces.images)[7:8])


@each_step
def test_a_saved_step_takes_rows(step, faces, tmp_path):
    step.__sklearn_clone__().fit(faces.images).save(tmp_path / "step")
    rows = faces.images.reshape(len(faces), -1)
    assert_array_equal(fc.load(tmp_path / "step").transform(rows), step.transform(faces.images))
    with pytest.raises(ValueError, match=r"needs \(n, height, width\)"):
        step.transform(rows)


@pytest.mark.parametrize("make", [lambda **o: fc.LBP(grid=2, **o), fc.Gabor], ids=["LBP", "Gabor"])
def test_mirroring_the_features_is_mirroring_the_image(make):
    images = fc.make_faces(2, 1, (40, 33) if make is fc.Gabor else (40, 32)).images
    assert_close(make(mirror=1).transform(images), make().transform(images[:, :, ::-1]), 1e-4)


def test_uniform_histograms(faces):
    assert_allclose(fc.LBP(grid=3).transform(faces.images).reshape(-1, 59).sum(axis=1), 1, 1e-6)
    assert_allclose(np.linalg.norm(fc.LBP(root=True).transform(faces.images), axis=1), 1, 1e-6)


def test_concatenate_chains_weights_and_names_its_branches(faces):
    both = fc.Concatenate([[fc.TanTriggs(), fc.LBP()], fc.LBP()], [1, 0.5]).set_params(
        lbp_2__grid=2
    )
    first = fc.LBP().transform(fc.TanTriggs().transform(faces.images))
    expected = np.hstack([first, 0.5 * fc.LBP(grid=2).transform(faces.images)])
    assert_array_equal(both.transform(faces.images), expected)


@pytest.mark.parametrize(
    ("step", "scale", "message"),
    [
        (fc.LBP(5), 1, "too small"),
        (fc.Gabor(), -1, "0 or more"),
        (fc.Gabor([1]), 1, "wavelength"),
        (fc.TanTriggs(outer_sigma=0.5), 1, "outer_sigma"),
        (fc.Resize(), np.nan, "NaN"),
        (fc.Resize(), 1e60, "rescale"),
        (fc.Concatenate([fc.LBP()], [1, 2]), 1, "weights"),
    ],
)
def test_errors(step, scale, message):
    with pytest.raises(ValueError, match=message):
        step.transform(np.full((1, 12, 12), float(scale)))
