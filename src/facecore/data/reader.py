"""Decoding many images into one array, across threads."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Literal, NamedTuple

import numpy as np

from facecore.core.progress import progress
from facecore.core.threads import parallel_map
from facecore.data.arguments import DEFAULT_SIZE, Crop, Pixels, Size, check_crop, check_size
from facecore.data.detection import extract_face
from facecore.data.faces import Skipped
from facecore.data.geometry import crop_image, resize_image

OnError = Literal["raise", "skip"]

_THREADED_SECONDS = 120e-6


class Picture(NamedTuple):
    """An image that has not been decoded yet."""

    path: str
    decode: Callable[[], Pixels]


class Reader:
    """Crops, detects and resizes, in that order, and holds all its batches to one size."""

    def __init__(
        self, size: Size | None, crop: Crop | None, detect: bool, on_error: OnError
    ) -> None:
        if not isinstance(detect, bool | np.bool_):
            raise TypeError(f"detect must be True or False, not {detect!r}.")
        if on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
        self.size = None if size is None else check_size(size)
        self.crop = None if crop is None else check_crop(crop)
        self.detect, self.on_error = bool(detect), on_error
        self._first_path = ""
        self._first_shape: tuple[int, ...] = ()

    def read(self, pictures: Sequence[Picture]) -> tuple[Pixels, dict[int, Skipped]]:
        """The images that could be read, and the others by their index."""
        failures: dict[int, Skipped] = {}
        images = np.empty((len(pictures), *(self._first_shape or (0, 0))), np.uint8)

        def store(index: int) -> None:
            nonlocal images
            path = pictures[index].path
            image = self._prepare(pictures[index])
            if isinstance(image, Skipped):
                failures[index] = image
            else:
                if not self._first_shape:
                    self._first_path, self._first_shape = path, image.shape
                    images = np.empty((len(pictures), *image.shape), np.uint8)
                if image.shape != self._first_shape:
                    raise ValueError(
                        f"{path} has size {image.shape} but {self._first_path} has "
                        f"{self._first_shape}. Pass size=(height, width) to resize them all."
                    )
                images[index] = image
            advance(1)

        with progress(len(pictures), "Reading", "image") as advance:
            # The first image sets the size. Reading stays on one thread while images prove so
            # quick that they are all Python, which threads would only fight over.
            done = slow = 0
            while done < len(pictures) and (slow < 2 or not self._first_shape):
                start = perf_counter()
                store(done)
                done, slow = done + 1, (slow + 1) * (perf_counter() - start > _THREADED_SECONDS)
            parallel_map(store, range(done, len(pictures)), uses_blas=False)
        if failures:
            images = np.delete(images, list(failures), axis=0)
        return images, dict(sorted(failures.items()))

    def _prepare(self, picture: Picture) -> Pixels | Skipped:
        try:
            image = picture.decode()
            if self.crop:
                image = crop_image(image, self.crop)
            if self.detect:
                return extract_face(image, self.size or DEFAULT_SIZE)
            return resize_image(image, self.size) if self.size else image
        except OSError as error:
            if self.on_error == "raise":
                problem = f"{error.strerror}; check the path"
                raise OSError(error.errno, problem, picture.path) from error
            return Skipped(picture.path, error.strerror or str(error))
        except ValueError as error:
            if self.on_error == "raise":
                raise ValueError(f"Cannot use {picture.path}: {error}") from error
            return Skipped(picture.path, str(error))
