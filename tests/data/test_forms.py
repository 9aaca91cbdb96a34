"""Every form of one picture gives one answer."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageSequence

import facecore as fc
from facecore.data.pictures import one_picture
from tests.data.files import FORMS, encoded, noise

COLOUR = noise(0, (24, 20, 3))
GREY = np.asarray(Image.fromarray(COLOUR).convert("L"))
FACE = fc.make_faces(1, 1, (56, 46)).images[0]
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@each_form
@pytest.mark.parametrize("options", [{}, {"size": (9, 7), "crop": (1, 2, 20, 15)}], ids=repr)
def test_alone_and_in_a_list(form, options, tmp_path):
    expected = fc.read_images(GREY, **options)
    for picture in (GREY, COLOUR):
        image = form(picture, tmp_path / "a.png")
        assert_array_equal(fc.read_images(image, **options), expected, strict=True)
        assert_array_equal(fc.read_images([image, image], **options), [*expected] * 2)


@each_form
def test_aligning_resizing_and_the_estimators(form, tmp_path):
    image, eyes = form(COLOUR, tmp_path / "a.png"), ((5, 9), (14, 10))
    assert_array_equal(fc.align_face(image, *eyes), fc.align_face(GREY, *eyes))
    assert_array_equal(fc.resize_images([image], (9, 7)), fc.resize_images([GREY], (9, 7)))
    assert_array_equal(fc.Equalize().transform([image]), fc.Equalize().transform([GREY]))


@pytest.mark.parametrize("batch", [list, tuple, iter, np.array, pd.Series])
def test_any_sequence(batch, tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(COLOUR))
    for image in (str(tmp_path / "a.png"), COLOUR, GREY):
        assert_array_equal(fc.read_images(batch([image] * 3)), [GREY] * 3)


def test_forms_and_sizes_may_mix(tmp_path):
    images = [form(FACE[row:], tmp_path / f"{row}.png") for row, form in enumerate(FORMS.values())]
    expected = [fc.resize_images(FACE[row:], (20, 16))[0] for row in range(len(FORMS))]
    assert_array_equal(fc.read_images(images, size=(20, 16)), expected)
    with pytest.raises(fc.InputError, match="size="):
        fc.read_images(images)


def test_an_image_step_takes_one_colour_array():
    assert_array_equal(fc.Equalize().transform(COLOUR), fc.Equalize().transform(GREY[None]))


def test_a_palette_is_looked_up():
    image = Image.fromarray(COLOUR).quantize(64)
    expected = fc.read_images(encoded(image))
    assert_array_equal(fc.read_images(image), expected)
    assert_array_equal(fc.Scaler().fit([image]).center_, expected.ravel())


def test_transparency_is_alike_in_files_and_arrays():
    for channels in (2, 4):
        picture = noise(1, (24, 20, channels))
        assert_array_equal(fc.read_images(picture), fc.read_images(encoded(picture)))


def test_frames_of_a_film_are_each_kept():
    first, second = (Image.fromarray(noise(seed)) for seed in (0, 1))
    film = Image.open(io.BytesIO(encoded(first, "TIFF", save_all=True, append_images=[second])))
    assert_array_equal(fc.read_images(ImageSequence.Iterator(film)), [noise(0), noise(1)])


def test_an_open_file_is_named_and_must_be_binary(tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    with (tmp_path / "notes.png").open("rb") as file, pytest.raises(ValueError, match="notes"):
        fc.read_images(file)
    with (tmp_path / "notes.png").open() as file, pytest.raises(TypeError, match="'rb'"):
        fc.read_images(file)


def test_a_pil_image_whose_file_was_closed(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(GREY))
    with Image.open(tmp_path / "a.png") as image:
        pass
    with pytest.raises(ValueError, match=r"a\.png: Its file was closed"):
        fc.read_images(image)


def test_colour_is_kept_on_request():
    for image in (COLOUR, encoded(COLOUR), COLOUR / 255):
        assert_array_equal(one_picture(image).read(colour=True).pixels, COLOUR)
    assert_array_equal(one_picture(encoded(GREY)).read(colour=True).pixels, GREY)


@given(st.integers(0, 30), st.integers(0, 20), st.sampled_from(["PNG", "JPEG", None]))
def test_a_reduced_picture_maps_back_to_its_photo(top, left, format):
    photo = np.zeros((200, 160), np.uint8)
    photo[96:112, 64:80] = 255
    picture = one_picture(encoded(photo, format) if format else photo)
    pixels, scale, origin = picture.read(crop=(top, left, 160, 120), most_pixels=2000)
    assert (scale, pixels.shape) == (4, (40, 30))
    corner = np.argwhere(pixels > 128)[0][::-1]
    assert (origin + scale * corner).tolist() == [64, 96]


def test_what_was_cut_is_not_cut_again():
    cut = fc.read_images([GREY, GREY], crop=(2, 2, 9, 8))
    for images in (
        cut,
        list(cut),
        np.concatenate([cut[:1], cut[[1]]]),
        pickle.loads(pickle.dumps(cut)),
    ):
        assert_array_equal(fc.read_images(images, crop=(2, 2, 9, 8)), cut)
    assert type(cut.max()) is np.uint8


@pytest.mark.parametrize("dtype", ["f2", ">f4", "g", "i2", "u8"])
def test_align_face_keeps_any_type(dtype):
    aligned = fc.align_face(GREY.astype(dtype), (5, 9), (14, 10))
    assert aligned.dtype == dtype
    assert_allclose(aligned.astype(float), fc.align_face(GREY, (5, 9), (14, 10)), atol=1)


@pytest.mark.parametrize("reader", [fc.read_images, fc.Equalize().transform, fc.lbph().prepare])
def test_odd_holders_of_images(reader):
    expected, content = reader(GREY[None]), encoded(GREY)
    for images in (memoryview(content), {content}, {"a": content}.values(), {"a": GREY}.values()):
        assert_array_equal(reader(images), expected)
    for unread in (None, [None], [GREY, None]):
        with pytest.raises(TypeError, match="OpenCV gives None"):
            reader(unread)


def test_an_estimator_asks_for_a_list_in_place_of_an_iterator():
    with pytest.raises(TypeError, match=r"generator.*list\(X\)"):
        fc.PCA().fit(each for each in [GREY, GREY])


def test_errors_carry_their_facts(tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(GREY))
    with pytest.raises(fc.InputError) as caught:
        fc.read_images(tmp_path / "a.png", crop=(0, 0, 99, 9))
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.path, error.kind, error.option) == (
            str(tmp_path / "a.png"),
            "bad_crop",
            "crop",
        )
        assert str(error).startswith(f"Cannot use {error.path}: crop=(0, 0, 99, 9)")
