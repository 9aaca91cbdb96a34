"""Odd EXIF, hundreds of megapixels, and HEIC."""

import io
import struct
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from facecore.data import load_faces, make_faces, read_images
from tests.data.files import encoded

FACE = make_faces(1, 1, (64, 48)).images[0]
SIDEWAYS = np.ascontiguousarray(np.rot90(FACE))


def exif(*entries):
    fields = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + fields + bytes(4)


@pytest.mark.parametrize(
    ("stored", "tags"),
    [
        (SIDEWAYS, exif((274, 3, 1, b"\6"), (282, 2, 3, b"72"))),
        (SIDEWAYS, exif((274, 2, 2, b"6"))),
        (FACE, exif((274, 3, 1, b"\0"))),
        (FACE, b"Exif\0\0not a directory"),
    ],
    ids=["resolution as text", "orientation as text", "orientation 0", "garbage"],
)
def test_odd_exif(stored, tags):
    content = encoded(stored, "JPEG", quality=100, exif=tags)
    images = read_images([content, Image.open(io.BytesIO(content))])
    assert_allclose(images.astype(int), [FACE, FACE], atol=2)


def huge_jpeg(height, width):
    """One strip of blocks, dark on the left, repeated between restart markers."""
    strip = np.full((16, width, 3), 40, np.uint8)
    strip[:, width // 2 :] = 200
    content = encoded(strip, "JPEG", restart_marker_rows=1, exif=exif((274, 3, 1, b"\6")))
    start = content.index(b"\xff\xda") + 14
    header = content[:start].replace(
        struct.pack(">HH", 16, width), struct.pack(">HH", height, width)
    )
    rows = (content[start:-2] + bytes([0xFF, 0xD0 + row % 8]) for row in range(height // 16))
    return header + b"".join(rows)[:-2] + b"\xff\xd9"


UNDER_A_MEMORY_CAP = """
import os, pathlib, resource, sys, warnings
import facecore as fc
import PIL.JpegImagePlugin

warnings.simplefilter("error")
used = int(pathlib.Path("/proc/self/statm").read_bytes().split()[0]) * os.sysconf("SC_PAGE_SIZE")
resource.setrlimit(resource.RLIMIT_AS, (used + 150_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        image = fc.read_images(path, size=(8, 8))[0]
        print(image[0, 0], image[-1, 0])
    except fc.InputError as error:
        print(error.kind)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_huge_photos_in_bounded_memory(tmp_path):
    sizes = {"108.jpg": (9008, 12000), "200.jpg": (12240, 16320), "past.jpg": (16000, 16320)}
    for name, size in sizes.items():
        (tmp_path / name).write_bytes(huge_jpeg(*size))
    command = [sys.executable, "-c", UNDER_A_MEMORY_CAP, *(tmp_path / name for name in sizes)]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert lines == ["40 200", "40 200", "too_large"]


@pytest.mark.filterwarnings("error")
def test_pillows_own_limit_is_left_as_it_was(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    content = encoded(FACE, "JPEG", exif=exif((274, 3, 1, b"\1")))
    assert read_images(content).shape == (1, *FACE.shape)
    assert Image.MAX_IMAGE_PIXELS == 1000


def test_heic(tmp_path):
    pillow_heif = pytest.importorskip("pillow_heif")
    photo = pillow_heif.from_pillow(Image.fromarray(SIDEWAYS).convert("RGB"))
    photo.save(tmp_path / "al_1.HEIC", quality=-1, exif=exif((274, 3, 1, b"\6")))
    assert_allclose(load_faces(tmp_path).images[0].astype(int), FACE, atol=2)


def test_heic_without_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    monkeypatch.delitem(Image.OPEN, "HEIF", raising=False)
    (tmp_path / "a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99))
    with pytest.raises(ValueError, match=r"a\.heic.*'heic' extra"):
        read_images(tmp_path / "a.heic")
