"""Upright faces from arrays that record neither the faces' shape nor which way up they are.

Two facts about faces recover both: a pixel resembles its neighbours, and a mean face is symmetric
from left to right.
"""

import math

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError, Option
from facecore.data.arguments import Pixels, Size
from facecore.data.geometry import resize_image

_SAMPLE_FACES = 50
# One reading wins over another when its roughness, or its asymmetry, is below this share.
_CLEARLY = 0.75
# At 32 x 32 the means of ORL, PIE, Yale B and LFW measure under 0.1. Faces all lit from one side
# measure over 0.5 either way up, and stay as they were stored.
_MOST_ASYMMETRY = 0.35
_COARSE = (24, 24)  # the scale of eyes and mouths, not of hair and noise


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
    if _is_sideways(by_columns):
        faces = by_rows
    elif stated == by_rows.shape[1:] != by_columns.shape[1:] and not _is_sideways(by_rows):
        faces = by_rows  # symmetry does not say, and the user does
    else:
        faces = by_columns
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
    sample = rows[:: -(-len(rows) // _SAMPLE_FACES)].astype(np.int16)

    def roughness(run: int) -> float:
        return float(np.abs(sample[:, run:] - sample[:, :-run]).mean())

    shortest, longest = max(math.isqrt(length // 4), 4), math.isqrt(length * 4)
    runs = [run for run in range(shortest, longest + 1) if length % run == 0]
    best = min(runs, key=roughness, default=None)
    is_clear = best and roughness(best) < _CLEARLY * roughness(best + best // 4)
    return best if is_clear else None


def _is_sideways(faces: Pixels) -> bool:
    mean = faces.mean(axis=0)
    mean = resize_image(mean if mean.ndim == 2 else mean.mean(axis=2), _COARSE)
    return _asymmetry(mean.T) < min(_CLEARLY * _asymmetry(mean), _MOST_ASYMMETRY)


def _asymmetry(picture: NDArray[np.float64]) -> float:
    """From 0 to 2. It compares the changes down each column, which side light hardly alters."""
    changes = np.diff(picture, axis=0)
    changes = changes - changes.mean()
    return 1 - float(np.vdot(changes, changes[:, ::-1]) / max(np.vdot(changes, changes), 1e-30))
