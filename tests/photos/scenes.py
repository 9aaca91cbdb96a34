"""Photos for the tests: drawn faces on a plain ground, and Caltech's."""

import numpy as np
from PIL import Image

import facecore as fc

DRAWN = fc.make_faces(people=4, shots=3)


def scene(*faces, size=(400, 300)):
    """Each face is (image, middle x, middle y, scale)."""
    photo = Image.new("L", size, 110)
    for image, x, y, scale in faces:
        pasted = Image.fromarray(image).resize((round(92 * scale), round(112 * scale)))
        photo.paste(pasted, (x - pasted.width // 2, y - pasted.height // 2))
    return np.asarray(photo)


def portrait(index):
    return scene((DRAWN.images[index], 80, 80, 1), size=(160, 160))


def caltech(data_folder, person):
    return sorted((data_folder / "caltech" / f"p{person:02}").glob("*.jpg"))


def side_by_side(paths):
    return np.hstack([np.asarray(Image.open(path).resize((450, 300))) for path in paths])
