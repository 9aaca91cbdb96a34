"""MATLAB files that hold one array of faces and one vector of labels, under any names."""

import math
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError, Option, Reason
from facecore.data.arguments import Size
from facecore.data.depth import find_white, to_bytes
from facecore.data.faces import Skipped
from facecore.data.pictures import as_pictures
from facecore.data.sources.catalog import Catalog, Exclusions
from facecore.data.sources.names import normalize_name
from facecore.data.sources.unrolling import as_upright_faces

MAX_MATLAB_VALUES = 2**28  # 2 GiB of doubles, the most that MATLAB puts in a -v7 variable

_FEWEST_PIXELS = 16
_EXCLUDE = Option("exclude")
# Only to choose between several variables that fit.
_USUAL_FACES = re.compile(r"fea|x|data|faces|images", re.I)
_USUAL_LABELS = re.compile(r"gnd|y|labels?|l|ids?|class(es)?|targets?", re.I)


def read_matlab(path: Path, size: Size | None, excluded: Exclusions) -> Catalog:
    faces, labels, others = _choose(_read_variables(path, excluded))
    if faces.dtype == object:
        images: Any = list(faces.ravel())
    else:
        images = as_upright_faces(to_bytes(faces, _white(faces)), len(labels), size)
    pictures = [
        picture._replace(name=f"{path}[{index}]")
        for index, picture in enumerate(as_pictures(iter(images)))
    ]
    reason = Reason(
        "other_variable", "other faces; to read them, leave out the rest with ", _EXCLUDE
    )
    return Catalog(
        str(path), pictures, labels, [Skipped(f"{path}:{name}", reason) for name in others]
    )


def _read_variables(path: Path, excluded: Exclusions) -> dict[str, NDArray[Any]]:
    """The file's arrays, and those in its structs as "data.X"."""
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, _ in _parse(path, whosmat) if not excluded([name])}
    for name, shape in shapes.items():
        _check_count(name, math.prod(shape))
    loaded = _parse(path, partial(loadmat, variable_names=list(shapes))) if shapes else {}
    arrays, waiting = {}, [(name, loaded.get(name)) for name in shapes]
    for name, value in waiting:
        if isinstance(value, np.ndarray) and not excluded([name]):
            if value.dtype.names and value.size == 1:
                waiting += [(f"{name}.{field}", value[field].item()) for field in value.dtype.names]
            else:
                # The file's headers give no sizes for what lies in a struct or in cells.
                is_cells = value.dtype == object
                _check_count(name, sum(map(np.size, value.flat)) if is_cells else value.size)
                arrays[name] = value
    return arrays


def _check_count(name: str, count: int) -> None:
    if count > MAX_MATLAB_VALUES:
        raise InputError(
            "too_large",
            f"{name} has {count:,} values, past the limit of {MAX_MATLAB_VALUES:,}; split it up.",
        )


def _parse(path: Path, parser: Callable[[Any], Any]) -> Any:
    with path.open("rb") as stream:
        try:
            return parser(stream)
        except NotImplementedError as error:
            raise InputError(
                "unsupported", "It is in MATLAB's v7.3 format; save it with -v7."
            ) from error
        except MemoryError:
            raise
        except Exception as error:  # SciPy reports damage with many exception types
            raise InputError(
                "damaged", f"It is damaged or no MATLAB file ({error}); replace it."
            ) from error


def _choose(
    arrays: dict[str, NDArray[Any]],
) -> tuple[NDArray[Any], list[str] | list[int], list[str]]:
    """The one array and the one vector that have a label for each face, and any rival arrays."""
    vectors = {name: labels for name, array in arrays.items() if (labels := _as_labels(array))}
    pairs = [
        (faces, labels)
        for faces, array in arrays.items()
        for labels in vectors
        if faces != labels and _holds_faces(array, len(vectors[labels]))
    ]
    # A scalar beside the faces, such as their width, is no label for a single one.
    pairs = [pair for pair in pairs if len(vectors[pair[1]]) > 1] or pairs
    rivals = dict.fromkeys(faces for faces, _ in pairs)
    for side, usual in enumerate((_USUAL_FACES, _USUAL_LABELS)):
        pairs = [pair for pair in pairs if usual.fullmatch(pair[side])] or pairs
    if len(pairs) == 1:
        ((faces, labels_name),) = pairs
        return arrays[faces], vectors[labels_name], [name for name in rivals if name != faces]
    if pairs:
        readings = " or ".join(f"{faces} with {labels}" for faces, labels in pairs[:4])
        raise InputError(
            "ambiguous_labels",
            f"Its faces and labels may be {readings}. Name the variables to leave out with ",
            _EXCLUDE,
            ".",
        )
    contents = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
    raise InputError(
        "no_labels",
        f"It holds {contents or 'no full array'}. It needs a full array of faces, and one vector "
        "of whole numbers or names with a label for each face.",
    )


def _as_labels(array: NDArray[Any]) -> list[str] | list[int] | None:
    if not array.size or array.size not in array.shape:
        return None
    labels = array.ravel()
    if labels.dtype == object and all(np.size(cell) == 1 for cell in labels):
        labels = np.array([np.asarray(cell).item() for cell in labels])
    if labels.dtype.kind == "U":  # MATLAB pads rows of text
        return [normalize_name(label.strip()) for label in labels.tolist()]
    if labels.dtype.kind in "biuf" and (np.isfinite(labels) & (labels == np.floor(labels))).all():
        return [int(label) for label in labels.tolist()]
    return None


def _holds_faces(array: NDArray[Any], count: int) -> bool:
    if array.dtype == object:  # a cell array of images
        return array.size == count and all(_is_pixels(cell, 1) for cell in array.flat)
    return count in (array.shape[0], array.shape[-1]) and _is_pixels(array, count)


def _is_pixels(array: Any, count: int) -> bool:
    is_numeric = isinstance(array, np.ndarray) and array.dtype.kind in "biuf"
    return is_numeric and 2 <= array.ndim <= 4 and array.size >= _FEWEST_PIXELS * count


def _white(faces: NDArray[Any]) -> float:
    """Faces that were scaled to unit length come nowhere near 1."""
    if faces.dtype.kind == "f" and faces.min() >= 0 and 0 < (peak := float(faces.max())) < 0.25:
        return peak
    return find_white(faces)
