"""MATLAB files with one face a row, its pixels in column order."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.data.arguments import Pixels, Size
from facecore.data.decoding import to_bytes
from facecore.data.reader import Picture
from facecore.data.sources.catalog import Catalog

MAX_MATLAB_VALUES = 2**28  # 2 GiB of doubles, the most that MATLAB puts in a -v7 variable

_VARIABLES = (("fea", "gnd"), ("X", "Y"), ("X", "y"))


def read_matlab(path: Path, size: Size | None) -> Catalog:
    try:
        matrix, targets = _read_variables(path)
        labels = _to_labels(targets)
        rows = _to_rows(matrix, len(labels))
        height, width = _stored_size(rows, size)
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: {error}") from error
    images = rows.reshape(len(rows), width, height).transpose(0, 2, 1)
    pictures = [Picture(f"{path}[{i}]", partial(images.__getitem__, i)) for i in range(len(rows))]
    return Catalog(str(path), pictures, labels, [])


def _read_variables(path: Path) -> tuple[Any, Any]:
    from scipy.io import loadmat, whosmat

    shapes = {name: shape for name, shape, _ in _parse(path, whosmat)}
    names = next((pair for pair in _VARIABLES if shapes.keys() >= set(pair)), None)
    if names is None:
        raise ValueError(f"It holds {list(shapes)}; name the faces X and the labels Y.")
    for name in names:
        if math.prod(shapes[name]) > MAX_MATLAB_VALUES:
            raise ValueError(
                f"{name}, of shape {shapes[name]}, is past the limit of {MAX_MATLAB_VALUES:,} "
                "values; split the file."
            )
    variables = _parse(path, partial(loadmat, variable_names=names))
    return variables[names[0]], variables[names[1]]


def _parse(path: Path, parser: Callable[[Any], Any]) -> Any:
    with path.open("rb") as stream:
        try:
            return parser(stream)
        except NotImplementedError as error:
            raise ValueError("It is in MATLAB's v7.3 format; save it with -v7.") from error
        except MemoryError:
            raise
        except Exception as error:  # SciPy reports damage with many exception types
            raise ValueError(f"It is damaged or no MATLAB file ({error}); replace it.") from error


def _to_labels(targets: Any) -> list[str] | list[int]:
    labels = np.asarray(targets)
    if labels.size and labels.size in labels.shape:
        labels = labels.ravel()
        if labels.dtype == object and all(np.size(cell) == 1 for cell in labels):
            labels = np.array([np.asarray(cell).item() for cell in labels])
        if labels.dtype.kind == "U":
            return [label.rstrip() for label in labels.tolist()]  # MATLAB pads rows of text
        if labels.dtype.kind in "biuf" and (np.isfinite(labels) & (labels == labels // 1)).all():
            return [int(label) for label in labels.tolist()]
    raise ValueError("Its labels must be one vector of whole numbers or of names.")


def _to_rows(matrix: Any, count: int) -> Pixels:
    matrix = np.asarray(matrix)
    if matrix.dtype.kind not in "biuf" or matrix.ndim != 2 or not matrix.size:
        raise ValueError("Its faces must be a full matrix of real numbers, one face a row.")
    if count not in matrix.shape:
        raise ValueError(f"It has {count} labels for a {matrix.shape} matrix; give one a row.")
    if matrix.dtype == np.uint16 and matrix.max() <= 255:  # bytes in a wider type
        matrix = matrix.astype(np.uint8)
    return to_bytes(matrix if len(matrix) == count else matrix.T)


def _stored_size(rows: Pixels, size: Size | None) -> Size:
    """The file does not record it, but a pixel resembles the one a column's height further on."""
    count = rows.shape[1]
    sample = rows[:: max(1, len(rows) // 20)].astype(np.int16)
    heights = [
        h for h in range(math.isqrt(count // 4) + 1, math.isqrt(count * 4)) if count % h == 0
    ]
    roughness = {h: _roughness(sample, h) for h in heights if h < count}
    likely = min(roughness, key=roughness.__getitem__, default=None)
    given = size is not None and math.prod(size) == count
    height = size[0] if size and given else math.isqrt(count)
    contradicted = likely and height in roughness and roughness[likely] < 0.6 * roughness[height]
    if (given or height**2 == count) and not contradicted:
        return height, count // height
    hint = f", which looks like size=({likely}, {count // likely})" if likely else ""
    raise ValueError(
        f"Its faces have {count} pixels each; pass their stored size=(height, width){hint}."
    )


def _roughness(rows: NDArray[np.int16], height: int) -> float:
    return float(np.abs(rows[:, height:] - rows[:, :-height]).mean())
