"""Decoding many images into one array, across threads."""

from collections.abc import Sequence
from math import prod
from time import perf_counter
from typing import Literal

import numpy as np

from facecore.core.errors import InputError, Option, Reason
from facecore.core.progress import progress
from facecore.core.threads import parallel_map
from facecore.data.arguments import DEFAULT_SIZE, Crop, Detect, Pixels, Size, check_crop, check_size
from facecore.data.detection import Finder
from facecore.data.faces import Skipped
from facecore.data.geometry import resize_image
from facecore.data.marks import marked
from facecore.data.pictures import Picture
from facecore.data.upright import WORKING_PIXELS

OnError = Literal["raise", "skip"]

_THREADED_SECONDS = 120e-6


class Reader:
    """Crops, detects and resizes, in that order, and holds all its batches to one size."""

    def __init__(
        self, size: Size | None, crop: Crop | None, detect: Detect, on_error: OnError
    ) -> None:
        if on_error not in ("raise", "skip"):
            raise ValueError(f"on_error must be 'raise' or 'skip', not {on_error!r}.")
        self.size = None if size is None else check_size(size)
        self.crop = None if crop is None else check_crop(crop)
        self._finder, self.on_error = Finder.of(detect, self.size, self.crop), on_error
        self.detect: Detect = self._finder.detector if self._finder else False
        # A photo that is to be resized anyway may be read at a smaller scale.
        self._most_pixels = max(WORKING_PIXELS, 16 * prod(self.size)) if self.size else None
        self._first_path = ""
        self._first_shape: tuple[int, ...] = ()

    def read(self, pictures: Sequence[Picture]) -> tuple[Pixels, dict[int, Skipped]]:
        """The images that could be read, and the others by their index."""
        failures: dict[int, Skipped] = {}
        images = np.empty((len(pictures), *(self._first_shape or (0, 0))), np.uint8)

        def store(index: int) -> None:
            nonlocal images
            path = pictures[index].name
            image = self._prepare(pictures[index])
            if isinstance(image, Skipped):
                failures[index] = image
            else:
                if not self._first_shape:
                    self._first_path, self._first_shape = path, image.shape
                    images = np.empty((len(pictures), *image.shape), np.uint8)
                if image.shape != self._first_shape:
                    raise InputError(
                        "mixed_sizes",
                        f"Its size is {image.shape} but {self._first_path} has "
                        f"{self._first_shape}. To resize them all, pass a height and width, as in ",
                        Option("size", DEFAULT_SIZE),
                        ". If they are whole photos, find the faces with ",
                        Option("detect", True),
                        " instead.",
                        path=path,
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
            parallel_map(store, range(done, len(pictures)), uses_blas=bool(self._finder))
        if failures:
            images = np.delete(images, list(failures), axis=0)
        marks = {picture.mark for picture in pictures}
        if len(marks) == 1 and pictures[0].is_cropped:
            images = images.view(pictures[0].mark)
        is_cropped = self.crop or all(picture.is_cropped for picture in pictures)
        return marked(images, is_cropped, self.detect), dict(sorted(failures.items()))

    def _prepare(self, picture: Picture) -> Pixels | Skipped:
        try:
            if self._finder:
                return self._finder.subject(picture)
            image = picture.read(crop=self.crop, most_pixels=self._most_pixels).pixels
            return resize_image(image, self.size) if self.size else image
        except OSError as error:
            if self.on_error == "raise":
                raise
            return Skipped(picture.name, Reason.of(error))
        except InputError as error:
            if self.on_error == "raise":
                raise error.at(picture.name) from error.__cause__
            return Skipped(picture.name, error.reason)
