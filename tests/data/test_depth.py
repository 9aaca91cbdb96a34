"""Deep and floating-point pixels, and files that were damaged as text."""

import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from facecore.data import make_faces, read_images
from tests.data.files import encoded, noise

FACE = make_faces(1, 1, (56, 46)).images[0]
FACE[0, :2] = 0, 255


@pytest.mark.parametrize(
    "pixels",
    [
        FACE / 255 * (1 + 1e-15),
        FACE / 255 - 1e-9,
        FACE.astype(np.uint16),
        FACE.astype(np.int32),
        np.rint(FACE * (1023 / 255)).astype(np.uint16),
        np.rint(FACE * (4095 / 255)).astype(np.uint16),
        FACE * 257.0,
    ],
    ids=lambda pixels: f"{pixels.dtype} to {pixels.max()}",
)
def test_every_scale_gives_the_picture(pixels):
    assert_array_equal(read_images([pixels, encoded(pixels, "TIFF")]), [FACE, FACE])


@pytest.mark.parametrize("white", [1, 255])
def test_overshoot_from_resizing_is_clipped(white):
    stark = np.clip(FACE / np.float32(255) * 3 - 0.8, 0, 1) * white
    resized = np.asarray(Image.fromarray(stark).resize((70, 80), Image.Resampling.BICUBIC))
    assert resized.max() > 1.005 * white
    assert_allclose(read_images(resized)[0], resized.clip(0, white) * (255 / white), atol=0.51)


def test_a_dark_picture_stays_dark():
    for dark in (FACE // 20 * np.uint16(257), FACE // 20 * 1.0):
        assert_array_equal(read_images(dark)[0], FACE // 20)


def tiff(pixels, bits, photometric):
    """An uncompressed grey TIFF of a kind that Pillow does not write."""
    tags = {256: 46, 257: 56, 258: bits, 259: 1, 262: photometric, 273: 8, 279: len(pixels)}
    entries = b"".join(struct.pack("<HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    directory = struct.pack("<H", len(tags)) + entries + bytes(4)
    return b"II*\0" + struct.pack("<I", 8 + len(pixels)) + pixels + directory


@pytest.mark.parametrize("picture", [FACE, FACE // 8], ids=["bright", "dark"])
def test_packed_12_bit_tiff(picture):
    bits = np.unpackbits(np.rint(picture * (4095 / 255)).astype(">u2").view(np.uint8))
    packed = np.packbits(bits.reshape(-1, 16)[:, 4:]).tobytes()
    assert_array_equal(read_images(tiff(packed, 12, 1))[0], picture)


def test_16_bit_tiff_in_which_zero_is_white():
    negative = ((255 - FACE) * np.uint16(257)).astype("<u2").tobytes()
    assert_array_equal(read_images(tiff(negative, 16, 0))[0], FACE)


@pytest.mark.parametrize("gain", [1, 4095 / 255, 257])
def test_16_bit_colour_png(gain):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    rows = b"".join(
        b"\0" + np.rint(row.repeat(3) * float(gain)).astype(">u2").tobytes() for row in FACE
    )
    header = b"IHDR" + struct.pack(">IIBBBBB", 46, 56, 16, 2, 0, 0, 0)
    chunks = map(chunk, (header, b"IDAT" + zlib.compress(rows), b"IEND"))
    assert_array_equal(read_images(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))[0], FACE)


@pytest.mark.parametrize("gain", [1, 4095 / 255, 257])
@pytest.mark.parametrize(
    ("suffix", "compression", "has_alpha"),
    [(".tif", 1, False), (".tif", 5, False), (".png", 1, True)],
)
def test_other_16_bit_colour_files(gain, suffix, compression, has_alpha):
    cv2 = pytest.importorskip("cv2")
    planes = [np.rint(FACE * float(gain))] * 3 + [np.full(FACE.shape, 65535)] * has_alpha
    options = [cv2.IMWRITE_TIFF_COMPRESSION, compression] * (suffix == ".tif")
    content = cv2.imencode(suffix, np.dstack(planes).astype(np.uint16), options)[1].tobytes()
    assert_array_equal(read_images(content)[0], FACE)


@pytest.mark.parametrize(
    "header", [b"P5\n40 50\n255\n", b"P5 40 50 255 ", b"P6\n# a\n40 50\n255\n"]
)
def test_a_raw_file_whose_line_ends_were_converted(tmp_path, header):
    pixels = noise(0, (50, 40, 3 if b"P6" in header else 1))
    (tmp_path / "a.pgm").write_bytes((header + pixels.tobytes()).replace(b"\n", b"\r\n"))
    with pytest.raises(ValueError, match=r"a\.pgm.*CR LF"):
        read_images(tmp_path / "a.pgm")


@pytest.mark.parametrize(("line_end", "after"), [(b"\r\n", b""), (b"\n", b"\n"), (b"\n", b"\r\n")])
def test_line_ends_around_the_pixels_are_harmless(line_end, after):
    pixels = noise(0, (50, 40))
    content = b"P5\n40 50\n255\n".replace(b"\n", line_end) + pixels.tobytes() + after
    assert_array_equal(read_images(content)[0], pixels)
