"""A recognizer gives one answer for one picture, in whatever form."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import facecore as fc
from tests.data.files import FORMS, encoded

each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def recognizer(**options):
    return fc.Recognizer([fc.PCA(10), fc.NearestTemplate()], false_accept_rate=None, **options)


def tinted(image):
    return np.dstack([image, image // 2, 255 - image])


def in_a_photo(face):
    return np.pad(fc.resize_images(face, (112, 92))[0], ((20, 30), (50, 15)), constant_values=90)


@pytest.fixture(scope="module")
def model(faces):
    return recognizer().fit(faces)


@each_form
@pytest.mark.parametrize("size", [(40, 32), (60, 52)], ids=str)
def test_probes(model, faces, form, size, tmp_path):
    grey = fc.resize_images(faces.images[7], size)[0]
    for picture in (grey, tinted(grey)):
        expected, image = model.transform(encoded(picture)), form(picture, tmp_path / "a.png")
        # A grey array of floats is resized without being rounded.
        assert_allclose(model.transform(image), expected, atol=2)
        assert_allclose(model.transform([image, image]), [*expected] * 2, atol=2)


@each_form
def test_fitting_and_enrolling_crops_of_mixed_sizes(faces, form, tmp_path):
    crops = [tinted(image[row % 3 :]) for row, image in enumerate(faces.images[:24])]
    images = [form(crop, tmp_path / f"{row}.png") for row, crop in enumerate(crops)]
    if isinstance(images[0], list):
        images = list(map(np.array, images))
    fitted, expected = (
        recognizer(size=(20, 16)).fit(each[:18], faces.labels[:18]).enroll(each[18:], "s4")
        for each in (images, list(map(encoded, crops)))
    )
    assert_array_equal(fitted.transform(faces), expected.transform(faces))


def test_one_colour_image_is_enough_to_fit(faces):
    fitted = fc.Recognizer(false_accept_rate=None).fit(tinted(faces.images[0]), ["Al"])
    assert fitted.input_shape_ == faces.size


def test_a_palette_image(model, faces):
    images = [Image.fromarray(tinted(image)).quantize(200) for image in faces.images[:3]]
    assert_array_equal(model.transform(images), model.transform(map(encoded, images)))


def test_rows_of_the_wrong_length_are_not_taken_for_an_image(model, faces):
    with pytest.raises(ValueError, match="1279 features"):
        model.predict(faces.images.reshape(len(faces), -1)[:, 1:])


def test_arrays_are_cropped_once(faces):
    crop = (4, 2, 30, 24)
    fitted = recognizer(crop=crop).fit(faces.images, faces.labels)
    cut = faces.images[:, 4:34, 2:26]
    assert fitted.input_shape_ == (30, 24)
    for images in (faces, faces.images, fc.read_images(faces.images, crop=crop)):
        assert_array_equal(fitted.transform(images), fitted.transform(cut))


def test_arrays_are_searched_for_a_face_once(faces):
    pytest.importorskip("cv2")
    drawn = fc.make_faces(4, 3)
    photos = np.array(list(map(in_a_photo, drawn.images)))
    fitted = recognizer(detect=True).fit(list(map(encoded, photos)), drawn.labels)
    expected = fitted.transform(list(map(encoded, photos[:2])))
    found = fc.read_images(photos[:2], size=fitted.input_shape_, detect=True)
    for images in (photos[:2], np.stack([photos[:2]] * 3, -1), found, list(found)):
        assert_array_equal(fitted.transform(images), expected)
    assert_array_equal(fitted.transform(photos[0]), fitted.transform(encoded(photos[0])))
    best = fc.search(fitted, {"pca__n_components": [10]}, photos, drawn.labels, cv=3).best_model
    assert_allclose(best.transform(photos[:2]), expected, atol=0.01)
