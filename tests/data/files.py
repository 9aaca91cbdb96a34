"""Small files for the data tests."""

import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image


def noise(seed, size=(12, 10)):
    return np.random.default_rng(seed).integers(0, 256, size, np.uint8)


def write_images(folder, *names, format="PNG"):
    """A different image at each name, whatever its suffix; returns their pixels."""
    images = np.array([noise(list(name.encode())) for name in names])
    for name, image in zip(names, images, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / name, format)
    return images


def encoded(image, format="PNG", **options):
    stream = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(
        stream, format, **options
    )
    return stream.getvalue()


def _as_path(pixels, path):
    path.write_bytes(encoded(pixels))
    return path


def _as_sideways_image(pixels, path):
    exif = Image.Exif()
    exif[274] = 6
    return Image.open(io.BytesIO(encoded(np.ascontiguousarray(np.rot90(pixels)), exif=exif)))


def _as_written_file(pixels, path):
    stream = io.BytesIO()
    stream.write(encoded(pixels))
    return stream


def _converted(mode):
    return lambda pixels, path: np.asarray(Image.fromarray(pixels).convert(mode))


# Each gives grey or RGB bytes in another form, and may write to the path.
FORMS = {
    "path": _as_path,
    "text path": lambda pixels, path: str(_as_path(pixels, path)),
    "bytes": lambda pixels, path: encoded(pixels),
    "bytearray": lambda pixels, path: bytearray(encoded(pixels)),
    "open file": _as_written_file,
    "PIL": lambda pixels, path: Image.fromarray(pixels),
    "PIL with EXIF": _as_sideways_image,
    "array": lambda pixels, path: pixels,
    "RGB": _converted("RGB"),
    "RGBA": _converted("RGBA"),
    "mirrored view": lambda pixels, path: np.flip(np.flip(pixels).copy()),
    "fractions": lambda pixels, path: pixels / 255,
    "floats": lambda pixels, path: pixels.astype(">f4"),
    "16 bits": lambda pixels, path: pixels * np.uint16(257),
    "nested lists": lambda pixels, path: pixels.tolist(),
}


def zip_folder(folder, archive, top=""):
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for path in sorted(folder.rglob("*")):
            file.write(path, Path(top, path.relative_to(folder)))
    return archive


def skipped_names(faces):
    return {Path(path).name for path, _ in faces.skipped}
