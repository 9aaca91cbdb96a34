"""Generated faces, for demos and tests that need no download."""

import numpy as np

from facecore.core.progress import progress
from facecore.core.threads import parallel_map
from facecore.core.validation import check_integer
from facecore.data.arguments import DEFAULT_SIZE, Seed, Size, check_size
from facecore.data.faces import Faces
from facecore.data.geometry import resize_image
from facecore.data.portrait import Person, Shot, render

_SMALLEST_CANVAS = 40  # below this, eyes and lips would fall between the pixels
_PIXELS_PER_TASK = 60_000  # the renderer's temporaries then stay in cache
_SENSOR_NOISE = 6  # grey levels, from least to most


def make_faces(
    people: int = 40,
    shots: int = 10,
    size: Size = DEFAULT_SIZE,
    random_state: Seed = 0,
) -> Faces:
    """`shots` drawn portraits of each of `people` invented people, labelled "s1", "s2", ...

    A person's shots differ in lighting, pose and expression.

    Parameters
    ----------
    people, shots : int
        How many people, and how many images of each.
    size : (height, width)
    random_state : int, Generator or None
        The same seed draws the same faces.

    Returns
    -------
    Faces

    Examples
    --------
    >>> import facecore as fc
    >>> fc.make_faces(people=3, shots=2)
    <Faces: 6 images of 3 people, 112 high x 92 wide>
    """
    people, shots = check_integer("people", people), check_integer("shots", shots)
    size = check_size(size)
    images = np.empty((people * shots, *size), np.uint8)
    rng = np.random.default_rng(random_state)
    traits = rng.uniform(-1, 1, (people, len(Person._fields))).astype(np.float32)
    conditions = rng.triangular(-1, 0, 1, (len(images), len(Shot._fields))).astype(np.float32)
    canvas = max(size[0], _SMALLEST_CANVAS), max(size[1], _SMALLEST_CANVAS)
    step = max(1, _PIXELS_PER_TASK // (canvas[0] * canvas[1]))
    starts = range(0, len(images), step)

    def draw(task: tuple[int, np.random.Generator]) -> None:
        start, noise = task
        rows = np.arange(start, min(start + step, len(images)))
        person = Person(*traits[rows // shots].T[..., None, None])
        levels = 255 * render(person, Shot(*conditions[rows].T[..., None, None]), canvas)
        levels += _SENSOR_NOISE * (noise.random(levels.shape, np.float32) - 0.5)
        images[rows] = [resize_image(image, size) for image in levels.clip(0, 255).astype(np.uint8)]
        advance(len(rows))

    with progress(len(images), "Drawing", "image") as advance:
        parallel_map(draw, zip(starts, rng.spawn(len(starts)), strict=True), uses_blas=False)
    labels = [f"s{row // shots + 1}" for row in range(len(images))]
    paths = [f"generated/{label}/{row % shots + 1}" for row, label in enumerate(labels)]
    return Faces(images, np.array(labels), paths)
