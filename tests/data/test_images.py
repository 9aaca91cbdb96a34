import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import ExifTags, Image

from facecore.data import read_images, resize_images
from tests.data.files import noise, write_images

GREY = noise(0)
STORED_BY_ORIENTATION = {
    1: GREY,
    2: GREY[:, ::-1],
    3: GREY[::-1, ::-1],
    4: GREY[::-1],
    5: GREY.T,
    6: np.rot90(GREY),
    7: GREY[::-1, ::-1].T,
    8: np.rot90(GREY, -1),
}


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
@pytest.mark.parametrize("orientation", STORED_BY_ORIENTATION)
def test_exif_orientation(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    options = {"quality": 100} if suffix == "jpg" else {}
    file = tmp_path / f"a.{suffix}"
    Image.fromarray(STORED_BY_ORIENTATION[orientation]).save(file, exif=exif, **options)
    assert_allclose(read_images([file])[0].astype(int), GREY, atol=2)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("deep.png", Image.fromarray(GREY * np.uint16(257))),
        ("deep.pgm", Image.fromarray(GREY * np.uint16(257))),
        ("big-endian.tif", Image.fromarray((GREY * np.uint16(257)).astype(">u2"))),
        ("fractions.tif", Image.fromarray(GREY / np.float32(255))),
        ("floats.tif", Image.fromarray(GREY.astype(np.float32))),
        ("palette.png", Image.fromarray(GREY).convert("P")),
        ("alpha.png", Image.fromarray(GREY).convert("RGBA")),
        ("print.tif", Image.fromarray(GREY).convert("CMYK")),
        ("CAPITALS.BMP", Image.fromarray(GREY).convert("RGB")),
    ],
)
def test_every_mode_gives_the_same_grey(tmp_path, name, image):
    image.save(tmp_path / name)
    assert_array_equal(read_images(tmp_path / name), [GREY])


@pytest.mark.parametrize("maxval", [156, 1023])
def test_ascii_pgm_is_scaled_by_its_maxval(tmp_path, maxval):
    (tmp_path / "a.pgm").write_text(f"P2\n# note\n3 1\n{maxval}\n0 {maxval // 3} {maxval}\n")
    assert read_images(tmp_path / "a.pgm").tolist() == [[[0, 85, 255]]]


def test_transparent_pixels_are_white(tmp_path):
    Image.fromarray(np.uint8([[[9, 9, 9, 255], [9, 9, 9, 0]]])).save(tmp_path / "a.png")
    assert read_images(tmp_path / "a.png").tolist() == [[[9, 255]]]


def test_further_frames_are_not_dropped(tmp_path):
    first, second = (Image.fromarray(noise(seed)) for seed in (0, 1))
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    with pytest.raises(ValueError, match=r"a\.tif.*several frames"):
        read_images(tmp_path / "a.tif")


@pytest.mark.parametrize("side", [16_000, 100_000])
def test_pixel_limit(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255\n")
    with pytest.raises(ValueError, match=r"huge\.pgm.*250,000,000 pixels"):
        read_images(tmp_path / "huge.pgm")


def test_bad_paths(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        read_images([tmp_path / "gone.png"])
    with pytest.raises(TypeError, match="path"):
        read_images([GREY, None])
    with pytest.raises(ValueError, match="no images"):
        read_images([])


def test_files_and_arrays_resize_alike(tmp_path):
    images = write_images(tmp_path, "a.png", "b.png")
    read = read_images(sorted(tmp_path.iterdir()), size=(7, 15))
    assert read.shape == (2, 7, 15)
    assert_array_equal(read, resize_images(np.asfortranarray(images), (7, 15)))


@pytest.mark.parametrize("dtype", ["f4", "f8", ">f4"])
def test_floats_keep_their_type_and_scale(dtype):
    resized = resize_images((GREY[None] / 255).astype(dtype), (6, 5))
    assert resized.dtype == dtype
    assert_allclose(255 * resized, resize_images(GREY[None], (6, 5)), atol=1)


def test_bad_arrays():
    with pytest.raises(ValueError, match=r"\(height, width\)"):
        resize_images(GREY[0], (6, 5))
    with pytest.raises(ValueError, match="channels last"):
        read_images(np.zeros((2, 3, 12, 10), np.uint8))
    for pixels in (GREY - 128.0, GREY / 127.5 - 1, GREY * np.nan, GREY * 1e6, GREY / 150):
        with pytest.raises(ValueError, match=r"image 1: Its pixels run from"):
            read_images([GREY, pixels])


@pytest.mark.parametrize("header", ["P5\n3 2\n255\n", "P5 3 2 255 ", "P5\n# note\n3  2\n255\n"])
def test_binary_pgm_may_begin_with_pixels_that_look_like_space(tmp_path, header):
    path, pixels = tmp_path / "a.pgm", [[10, 32, 13], [0, 35, 255]]
    path.write_bytes(header.encode() + np.uint8(pixels).tobytes())
    assert read_images(path).tolist() == [pixels]
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="damaged"):
        read_images(path)
