"""What other cameras do to a face. LFW has one kind of picture, so the recipe is shown the rest.

Without these, two strangers look alike merely because both are blurred, dark or tightly cropped.
"""

import numpy as np

from facecore.core.validation import Array
from facecore.photos.views import opencv


def degraded(face: Array, rng: np.random.Generator) -> Array:
    """The grey crop with one or two faults."""
    image = face.astype(np.float32)
    faults = [side_lit, exposed, small, sharpened, noisy, compressed, cut_close]
    for index in sorted(rng.choice(len(faults), rng.integers(1, 3), replace=False)):
        image = np.clip(faults[index](image, rng), 0, 255).astype(np.float32)
    return np.rint(image).astype(np.uint8)


def side_lit(image: Array, rng: np.random.Generator) -> Array:
    y, x = np.indices(image.shape) / len(image) - 0.5
    angle = rng.uniform(0, 2 * np.pi)
    along = x * np.cos(angle) + y * np.sin(angle) - rng.uniform(-0.15, 0.15)
    return image * (1 - rng.uniform(0.4, 0.9) * (1 + np.tanh(along / rng.uniform(0.05, 0.4))) / 2)


def exposed(image: Array, rng: np.random.Generator) -> Array:
    return 255 * np.exp(rng.uniform(-1, 0.6)) * (image / 255) ** np.exp(rng.uniform(-0.7, 0.8))


def small(image: Array, rng: np.random.Generator) -> Array:
    return shrunk(image, int(rng.integers(24, 72)))


def shrunk(image: Array, side: int) -> Array:
    """With only the detail of an image of this side."""
    cv2 = opencv()
    reduced = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    return cv2.resize(reduced, image.shape, interpolation=cv2.INTER_CUBIC)


def sharpened(image: Array, rng: np.random.Generator) -> Array:
    gain, sigma = rng.uniform(1, 3), rng.uniform(0.7, 2)
    return image + gain * (image - opencv().GaussianBlur(image, None, sigma))


def noisy(image: Array, rng: np.random.Generator) -> Array:
    grain = opencv().GaussianBlur(rng.normal(size=image.shape), None, rng.uniform(0.3, 1))
    return image + grain / grain.std() * rng.uniform(0.01, 0.06) * image.mean()


def compressed(image: Array, rng: np.random.Generator) -> Array:
    cv2 = opencv()
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(15, 60))]
    return cv2.imdecode(cv2.imencode(".jpg", image.astype(np.uint8), quality)[1], 0)


def cut_close(image: Array, rng: np.random.Generator) -> Array:
    """The photo ends within the crop, so its edge pixels repeat."""
    closeness = rng.uniform(0.3, 1)
    cuts = closeness * np.array([42, 12, 26, 26]) * rng.uniform(0.7, 1.1, 4)
    top, bottom, left, right = cuts.astype(int)
    return np.pad(image[top:-bottom, left:-right], [(top, bottom), (left, right)], mode="edge")
