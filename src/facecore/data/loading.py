"""Loading a set of faces, whole or in batches."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager

import numpy as np

from facecore.core.validation import check_integer
from facecore.data.arguments import Crop, PathLike, Size
from facecore.data.faces import Faces, Skipped
from facecore.data.reader import OnError, Reader
from facecore.data.sources import open_source
from facecore.data.sources.catalog import Catalog

# Valid images that Yale B and CMU's sets ship but do not count as faces.
DEFAULT_EXCLUDE = ("*.bad", "*_Ambient.*")


def load_faces(
    source: PathLike,
    *,
    size: Size | None = None,
    crop: Crop | None = None,
    detect: bool = False,
    pattern: str | None = None,
    exclude: str | Iterable[str] = DEFAULT_EXCLUDE,
    min_images: int = 1,
    on_error: OnError = "raise",
) -> Faces:
    """Read labelled faces as upright grey images. Whatever is left out is in `.skipped`.

    Args:
        source: a folder with one subfolder a person, a folder with the person in each file's
            name, a zip of either, a `path;label` list, or a .mat file.
        size: the (height, width) to resize to; needed when sizes differ. For a .mat file of
            faces that are not square, their stored size.
        crop: the (top, left, height, width) to keep of each image, before anything else.
        detect: find the one face in each photo and cut it out, at (112, 92) by default.
        pattern: a regular expression whose first group is the person. It is searched for in the
            file's name or, if it has a "/", in the path below `source`.
        exclude: wildcard patterns for files and folders to leave out.
        min_images: leave out people with fewer images than this.
        on_error: "skip" leaves out files that cannot be used, instead of raising.
    """
    reader = Reader(size, crop, detect, on_error)
    min_images = check_integer("min_images", min_images)
    opened = open_source(source, reader.size, pattern, exclude)
    (faces,) = _batches(opened, reader, min_images, sys.maxsize)
    # Files that failed to decode may have taken someone below the minimum.
    enough, too_few = _with_enough_images(faces.paths, faces.labels.tolist(), min_images)
    if too_few:
        skipped = faces.skipped + too_few
        if not any(enough):
            raise _no_faces(str(source), skipped)
        faces = faces[enough]
        faces.skipped = skipped
    if duplicates := faces.duplicates:
        warnings.warn(
            f"{' and '.join(duplicates[0][:2])} are the same image, which can leak across a split "
            f"and inflate accuracy. Faces.duplicates lists all such groups ({len(duplicates)}).",
            stacklevel=2,
        )
    return faces


def iter_faces(
    source: PathLike,
    *,
    batch_size: int = 1024,
    size: Size | None = None,
    crop: Crop | None = None,
    detect: bool = False,
    pattern: str | None = None,
    exclude: str | Iterable[str] = DEFAULT_EXCLUDE,
    min_images: int = 1,
    on_error: OnError = "raise",
) -> Iterator[Faces]:
    """The faces of `load_faces`, in batches of 1 to `batch_size`, for sets larger than memory.

    Each skipped file is listed in one batch. `min_images` counts files before they are decoded.
    """
    reader = Reader(size, crop, detect, on_error)
    return _batches(
        open_source(source, reader.size, pattern, exclude),
        reader,
        check_integer("min_images", min_images),
        check_integer("batch_size", batch_size),
    )


def _batches(
    opened: AbstractContextManager[Catalog], reader: Reader, min_images: int, batch_size: int
) -> Iterator[Faces]:
    with opened as catalog:
        paths = [picture.path for picture in catalog.pictures]
        enough, too_few = _with_enough_images(paths, catalog.labels, min_images)
        rows, labels = np.flatnonzero(enough), np.array(catalog.labels)
        skipped = catalog.skipped + too_few
        # Each batch waits for the next, so that the last can list failures that come after it.
        waiting = None
        for start in range(0, len(rows), batch_size):
            batch = rows[start : start + batch_size]
            images, failures = reader.read([catalog.pictures[row] for row in batch])
            skipped += failures.values()
            if len(images):
                if waiting:
                    yield waiting
                read = np.delete(batch, list(failures))
                waiting = Faces(
                    images,
                    labels[read],
                    [paths[row] for row in read],
                    skipped,
                    reader.detect,
                    reader.crop,
                )
                skipped = []
    if waiting is None:
        raise _no_faces(catalog.source, skipped)
    waiting.skipped += skipped
    yield waiting


def _with_enough_images(
    paths: list[str], labels: list[str] | list[int], min_images: int
) -> tuple[list[bool], list[Skipped]]:
    counts = Counter[object](labels)
    too_few = [
        Skipped(path, f"{label} has {counts[label]} of min_images={min_images}")
        for path, label in zip(paths, labels, strict=True)
        if counts[label] < min_images
    ]
    return [counts[label] >= min_images for label in labels], too_few


def _no_faces(source: str, skipped: list[Skipped]) -> ValueError:
    if not skipped:
        return ValueError(f"There are no images in {source}; give it one subfolder a person.")
    path, reason = skipped[-1]
    return ValueError(
        f"There are no usable images in {source}: {len(skipped)} skipped, such as {path}: {reason}"
    )
