"""Small files for the data tests."""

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


def zip_folder(folder, archive, top=""):
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for path in sorted(folder.rglob("*")):
            file.write(path, Path(top, path.relative_to(folder)))
    return archive


def skipped_names(faces):
    return {Path(path).name for path, _ in faces.skipped}
