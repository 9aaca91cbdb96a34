"""Upright faces from arrays that record neither the faces' shape nor which way up they are.

Two facts about faces recover both: a pixel resembles its neighbours, and a mean face is symmetric
from left to right.
"""

import math
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError, Option, warn
from facecore.data.arguments import Pixels, Size
from facecore.data.geometry import resize_image

_SAMPLE_FACES = 50
_NARROWEST = 4  # pixels
_MOST_STRETCH = 8  # even a strip across the eyes is not this many times as long as it is high
_CLEARLY = 0.75  # one reading wins over another when its roughness is below this share
# By chance, one face of ORL, PIE, Yale B or LFW can be this much more symmetric on its side. The
# mean of n faces can be about 1 / n as much.
_CHANCE, _LEAST_LEAD = 0.6, 0.05
_COARSE = 24  # pixels a side: the scale of eyes and mouths, not of hair and noise
_SHADOW = 0.05  # of a face's mean brightness, below which the logarithm would only magnify noise


def as_upright_faces(array: Pixels, count: int, size: Size | None) -> Pixels:
    """(n, height, width), perhaps with channels, from `count` faces on the first or last axis."""
    ends = [axis for axis in (0, -1) if array.shape[axis] == count]
    if len(ends) == 2 and array.ndim > 2:  # 32 x 32 x 32, as MATLAB stacks them
        ends.reverse()
    faces = np.moveaxis(array, ends[0], 0)
    if faces.ndim == 2:
        return _unrolled(faces, size)
    if faces.ndim == 4 and faces.shape[1] <= 4:
        faces = np.moveaxis(faces, 1, -1)
    if max(faces.shape[1:3]) > _MOST_STRETCH * min(faces.shape[1:3]):
        raise InputError(
            "bad_shape",
            f"Its array of shape {array.shape} would give faces of {faces.shape[1:3]}. If an axis "
            "counts each person's shots, reshape it to one face a row, with a label for each.",
        )
    return faces.swapaxes(1, 2) if _is_sideways(faces) else faces


def _unrolled(rows: Pixels, size: Size | None) -> Pixels:
    length = rows.shape[1]
    stated = size if size and math.prod(size) == length else None
    found = _run_length(rows)
    run = found or (stated[0] if stated else math.isqrt(length))
    if not (found or stated or run * run == length):
        raise _wrong_size(f"Its faces have {length} pixels each", None)
    # MATLAB's own order is column by column.
    by_columns = rows.reshape(len(rows), -1, run).swapaxes(1, 2)
    by_rows = by_columns.swapaxes(1, 2)
    is_by_rows = _is_sideways(by_columns)
    if is_by_rows is None and stated and stated[0] != stated[1]:
        is_by_rows = stated == by_rows.shape[1:]  # symmetry does not say, and the user does
    if is_by_rows is None:
        warn(
            "The faces in the .mat file are too few or too uneven to show which way is up, so they "
            "are read column by column. If they come out sideways, save them as a height x width "
            "x n array.",
            UserWarning,
        )
    faces = by_rows if is_by_rows else by_columns
    if stated and stated != faces.shape[1:] and stated == faces.shape[:0:-1]:
        raise _wrong_size("Its faces are the other way round", (faces.shape[1], faces.shape[2]))
    return faces


def _wrong_size(problem: str, likely: Size | None) -> InputError:
    return InputError(
        "unknown_size",
        f"{problem}; pass their stored height and width, as ",
        Option("size", likely),
        ".",
    )


def _run_length(rows: Pixels) -> int | None:
    """How many pixels make a column or row: each resembles the one just that far on."""
    length = rows.shape[1]
    roughness = partial(_roughness, _sample(rows).astype(np.int16))
    shortest, longest = max(math.isqrt(length // 4), _NARROWEST), math.isqrt(length * 4)
    runs = [run for run in range(shortest, longest + 1) if length % run == 0]
    best = min(runs, key=roughness, default=None)
    is_clear = best and roughness(best) < _CLEARLY * roughness(best + best // 4)
    return best if is_clear else None


def _is_sideways(faces: Pixels) -> bool | None:
    """None where the faces are too few to tell."""
    sample = _sample(faces)
    side = min(_COARSE, *faces.shape[1:3])
    sample = sample.mean(axis=3) if sample.ndim == 4 else sample.astype(np.float64)
    if side < _NARROWEST or _roughness(sample, 1) >= _CLEARLY * _roughness(sample, side // 2):
        return False  # these are no pictures
    small = np.array([resize_image(face, (side, side)) for face in sample]).clip(0)
    logs = np.log1p(small + _SHADOW * small.mean(axis=(1, 2), keepdims=True))
    lead = _symmetry(logs.swapaxes(1, 2)) - _symmetry(logs)
    return lead > 0 if abs(lead) > max(_CHANCE / len(sample), _LEAST_LEAD) else None


def _symmetry(logs: NDArray[np.float64]) -> float:
    """From -1 to 1: how alike the mean changes down the left and the right columns are.

    Side light multiplies a column by a constant, which leaves the changes in its logarithm as they
    are. Limiting them keeps the edges of shadows from outweighing the eyes and the mouth.
    """
    changes = np.diff(logs, axis=1)
    usual = np.abs(changes).mean(axis=(1, 2), keepdims=True)
    mean = np.tanh(changes / np.maximum(usual, 1e-30)).mean(axis=0)
    mean -= mean.mean(axis=0)
    return float(np.vdot(mean, mean[:, ::-1]) / max(np.vdot(mean, mean), 1e-30))


def _sample(faces: Pixels) -> Pixels:
    return faces[:: -(-len(faces) // _SAMPLE_FACES)]


def _roughness(faces: NDArray[Any], distance: int) -> float:
    """The mean difference between values that lie this far apart on the second axis."""
    return float(np.abs(faces[:, distance:] - faces[:, :-distance]).mean())
