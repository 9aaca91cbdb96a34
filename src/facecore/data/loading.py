"""Loading a set of faces, whole or in batches."""

import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager

import numpy as np

from facecore.core.errors import InputError, InPython, Option, Reason
from facecore.core.validation import check_integer
from facecore.data.arguments import Crop, Detect, PathLike, Size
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
    detect: Detect = False,
    pattern: str | None = None,
    exclude: str | Iterable[str] = DEFAULT_EXCLUDE,
    min_images: int = 1,
    on_error: OnError = "raise",
    encoding: str | None = None,
) -> Faces:
    """Read labelled faces as upright grey images.

    Parameters
    ----------
    source : path
        A folder with one subfolder a person, a folder with the person in each file's name, a zip
        of either, a `path;label` list, or a .mat file.
    size : (height, width), optional
        Resize to this. It is needed when sizes differ.
    crop : (top, left, height, width), optional
        The part of each upright image to keep, before detecting and resizing.
    detect : bool, "yunet" or "haar"
        Find each photo's main face and align it, at (112, 112) by default. A photo with no face,
        or with two that rival each other, cannot be used. See `find_faces` for the detectors.
    pattern : str, optional
        A regular expression whose first group is the person. It is searched for in the file's
        name or, if it has a "/", in the path below `source`.
    exclude : str or iterable of str
        Wildcards for the files, folders or MATLAB variables to leave out.
    min_images : int
        Leave out people with fewer images than this.
    on_error : {"raise", "skip"}
        "skip" leaves out files that cannot be used.
    encoding : str, optional
        The encoding of a list, or of the names in a zip, where it is not UTF-8.

    Returns
    -------
    Faces
        Whatever was left out is in its `skipped`.

    Raises
    ------
    InputError
        If a file cannot be used, or the people can be told in two ways. The error names the file
        and the option that helps.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import facecore as fc
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for shade, name in enumerate(["anna_1.png", "anna_2.png", "bob_1.png"]):
    ...         Image.new("L", (92, 112), shade).save(pathlib.Path(folder, name))
    ...     faces = fc.load_faces(folder, size=(56, 46))
    >>> faces.people, faces.images.shape
    (['anna', 'bob'], (3, 56, 46))
    """
    reader = Reader(size, crop, detect, on_error)
    min_images = check_integer("min_images", min_images)
    opened = open_source(source, reader.size, pattern, exclude, encoding)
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
        reason = Reason(
            "duplicates",
            f"{' and '.join(duplicates[0][:2])} are the same image, which can leak across a split "
            f"and inflate accuracy. Groups of identical images: {len(duplicates)}.",
            InPython(" Faces.duplicates lists them."),
        )
        warnings.warn(reason, stacklevel=2)
    return faces


def iter_faces(
    source: PathLike,
    *,
    batch_size: int = 1024,
    size: Size | None = None,
    crop: Crop | None = None,
    detect: Detect = False,
    pattern: str | None = None,
    exclude: str | Iterable[str] = DEFAULT_EXCLUDE,
    min_images: int = 1,
    on_error: OnError = "raise",
    encoding: str | None = None,
) -> Iterator[Faces]:
    """The faces of `load_faces`, in batches of 1 to `batch_size`, for sets larger than memory.

    Parameters
    ----------
    source : path
    batch_size : int
    size, crop, detect, pattern, exclude, min_images, on_error, encoding
        As for `load_faces`, except that `min_images` counts files before they are decoded.

    Yields
    ------
    Faces
        Each skipped file is listed in one batch.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import facecore as fc
    >>> from PIL import Image
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for shot in range(5):
    ...         Image.new("L", (92, 112), shot).save(pathlib.Path(folder, f"anna_{shot}.png"))
    ...     print([len(batch) for batch in fc.iter_faces(folder, batch_size=2)])
    [2, 2, 1]
    """
    reader = Reader(size, crop, detect, on_error)
    return _batches(
        open_source(source, reader.size, pattern, exclude, encoding),
        reader,
        check_integer("min_images", min_images),
        check_integer("batch_size", batch_size),
    )


def _batches(
    opened: AbstractContextManager[Catalog], reader: Reader, min_images: int, batch_size: int
) -> Iterator[Faces]:
    with opened as catalog:
        paths = [picture.name for picture in catalog.pictures]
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
    option = Option("min_images", min_images)
    too_few = [
        Skipped(path, Reason("too_few_images", f"{label} has {counts[label]} of ", option))
        for path, label in zip(paths, labels, strict=True)
        if counts[label] < min_images
    ]
    return [counts[label] >= min_images for label in labels], too_few


def _no_faces(source: str, skipped: list[Skipped]) -> InputError:
    if not skipped:
        return InputError(
            "no_images", "It has no images; give it one subfolder a person.", path=source
        )
    path, reason = skipped[-1]
    problem = f"It has no usable images: {len(skipped)} skipped, such as {path}: "
    return InputError("no_images", problem, reason, path=source)
