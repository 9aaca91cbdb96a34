"""Turns what users pass into what the kernels take, or says why it cannot."""

import os
import sys
from collections.abc import Collection, Iterator, Sequence, Set, ValuesView
from math import isfinite, prod
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facecore._kernels.passes.spreads import largest_magnitude

Array: TypeAlias = NDArray[Any]

# Sums of squares of anything smaller stay finite in float64.
LARGEST_VALUE = 1e140

NONE_FROM_OPENCV = " OpenCV gives None for a file or frame that it cannot read."


def as_numbers(X: ArrayLike, *, read: bool = True) -> Array:
    """`X` as an array of real numbers, not copied if it is one already.

    If `read`, files, PIL images and stacks of colour images become grey, as by `read_images`.
    """
    if read and holds_images(X):
        return _read(X)
    if type(X) is not np.ndarray:
        if X is None:
            raise TypeError(f"X is None.{NONE_FROM_OPENCV}")
        if isinstance(X, Iterator):
            raise TypeError(f"X is a {type(X).__name__}, which is read only once; pass list(X).")
        sparse = sys.modules.get("scipy.sparse")
        if sparse is not None and sparse.issparse(X):
            raise TypeError("Sparse input is not supported; pass X.toarray().")
        if isinstance(X, np.ndarray) and np.any(getattr(X, "mask", False)):
            raise ValueError("X has masked values; fill them in or leave those samples out.")
        try:
            X = np.asarray(list(X) if isinstance(X, ValuesView) else X)
        except ValueError as error:
            raise ValueError(f"The samples in X must all have one shape: {error}") from error
    if X.dtype.kind in "buif":
        if read and X.ndim == 4 and X.size and X.shape[3] in (1, 3, 4):
            return _unmarked(X[..., 0]) if X.shape[3] == 1 else _read(X)
        return _unmarked(X)
    if X.dtype.kind == "c":
        raise ValueError("Complex data not supported; pass its real part or its magnitude.")
    if X.dtype.kind != "O":
        raise TypeError(f"X must hold numbers or images, not {X.dtype}.")
    if X.ndim == 1 and len(X) and np.ndim(X[0]):  # a column of a data frame that holds arrays
        return as_numbers(list(X), read=read)
    return X.astype(np.float64)


def is_image_object(value: object) -> bool:
    """Whether this is one image in a form other than numbers: a file, its content or a PIL image.

    NumPy would take a PIL image's stored values, such as the indices into its palette.
    """
    if isinstance(value, str | os.PathLike | bytes | bytearray):
        return True
    if isinstance(value, memoryview):
        return value.ndim == 1
    pillow = sys.modules.get("PIL.Image")
    return isinstance(value, getattr(pillow, "Image", ())) or callable(getattr(value, "read", None))


def holds_images(X: Any) -> bool:
    """Whether `X` is images that make no one array: files, PIL images, or unlike arrays."""
    if type(X) is np.ndarray and X.ndim != 1:
        return False
    if is_image_object(X) or isinstance(X, memoryview):
        return is_image_object(X)
    is_column = getattr(X, "ndim", None) == 1 and getattr(X.dtype, "kind", "O") in "OUST"
    if not (is_column or isinstance(X, Sequence | Set | ValuesView)):
        return False
    # The reader of images names the place of a None.
    kinds = {type(each): each for each in X}.values()
    if any(each is None or is_image_object(each) for each in kinds):
        return True
    arrays = (np.asarray(each) for each in X if hasattr(each, "__array__"))
    forms = {(each.shape, each.dtype == np.uint8) for each in arrays}
    return len(forms) > 1 and all(len(shape) > 1 for shape, _ in forms)


def _read(images: Any) -> Array:
    from facecore.data import read_images  # the one import from a layer above

    return np.asarray(read_images(images))


def _unmarked(array: Array) -> Array:
    """The same bytes under the plain name of their type, which alone the kernels parse."""
    dtype = array.dtype
    if dtype.char == "g" and dtype == np.float64:  # a long double, on Windows and Arm Macs
        return array.view(np.float64)
    # SciPy's `loadmat` spells out the machine's own byte order.
    return array.view(dtype.char) if dtype.byteorder in "<>" and dtype.isnative else array


def as_matrix(X: ArrayLike) -> Array:
    """`X` as one row a sample, in whatever type and layout it has."""
    array = as_numbers(X)
    check_shape(array.shape)
    return flattened(array)


def flattened(array: Array) -> Array:
    return array if array.ndim == 2 else array.reshape(len(array), -1)


def check_shape(shape: tuple[int, ...]) -> None:
    if len(shape) not in (2, 3):
        raise ValueError(
            f"Expected (n, d) rows or (n, height, width) images, but X has shape {shape}. "
            "Reshape your data: X[None] makes a batch of one, and colour images are "
            "(n, height, width, 3)."
        )
    if 0 in shape:
        what = "feature" if shape[0] else "sample"
        raise ValueError(f"X has 0 {what}(s) (shape={shape}) while a minimum of 1 is required.")


def result_type(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """The float type of the results for input of `dtype`."""
    return np.float32 if dtype.char in "Bef" else np.float64


def is_native(array: Array) -> bool:
    dtype, flags = array.dtype, array.flags
    # By letter, since on Windows and Arm Macs a long double equals float64 without being one.
    is_plain = dtype.char in "Bfd" and dtype.byteorder in "=|"
    return is_plain and flags.c_contiguous and flags.aligned


def native(array: Array) -> Array:
    """`array` as contiguous uint8, float32 or float64."""
    if is_native(array):
        return array
    dtype = np.uint8 if array.dtype.char == "B" else result_type(array.dtype)
    return np.require(_unmarked(array), dtype, ["C", "A", "E"])


def native_blocks(matrix: Array, size: int = 64 << 20) -> Iterator[Array]:
    """Runs of about `size` bytes, converted one at a time so that a mapped file is not copied."""
    step = max(
        1, size // ((matrix.itemsize if matrix.dtype.char in "Bf" else 8) * prod(matrix.shape[1:]))
    )
    step = -(-len(matrix) // -(-len(matrix) // step))
    for start in range(0, len(matrix), step):
        yield native(matrix[start : start + step])


def check_finite(rows: Array, limit: float = LARGEST_VALUE) -> Array:
    """Refuse native rows that hold NaN, infinity or values whose squares overflow."""
    if rows.dtype.kind == "f" and not largest_magnitude(rows) <= limit:
        value = rows[~(np.abs(rows) <= np.float64(limit))][0]
        if isfinite(value):
            raise ValueError(f"X contains {value:g}; rescale it to within {limit:g}.")
        name = "NaN" if np.isnan(value) else "infinity"
        raise ValueError(f"X contains {name}; replace it or leave those samples out.")
    return rows


def check_result(result: Array, rows: Array) -> Array:
    """NaN and infinity carry through a product, so check the small result for the large input."""
    if rows.dtype.kind == "f" and not isfinite(largest_magnitude(result)):
        check_finite(rows)
        raise ValueError(f"X is too large to compute with in {result.dtype}; rescale it.")
    return result


def as_weights(values: ArrayLike | None, count: int, name: str = "sample_weight") -> Array:
    """`count` weights in float64: none negative, not all zero, and ones by default."""
    if values is None:
        return np.ones(count)
    try:
        weights = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold numbers: {error}") from error
    if weights.shape not in ((), (count,)):
        raise ValueError(f"{name} must hold {count} numbers, but has shape {weights.shape}.")
    weights = np.full(count, weights)
    if len(odd := weights[~((weights >= 0) & (weights <= LARGEST_VALUE))]):
        raise ValueError(f"{name} must be from 0 to {LARGEST_VALUE:g}, but contains {odd[0]:g}.")
    if not weights.any():
        raise ValueError(f"{name} is all zero; give at least one a positive weight.")
    return weights


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_integer(name: str, value: Any, low: int = 1, high: int = sys.maxsize) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, Integral)):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    if not low <= int(value) <= high:
        limits = f"at least {low}" if int(value) < low else f"at most {high:,}"
        raise ValueError(f"{name} must be {limits}, not {value}.")
    return int(value)


def check_number(
    name: str, value: Any, low: float = -np.inf, high: float = np.inf, *, closed: bool = False
) -> float:
    """A finite number between `low` and `high`, which count only if `closed`."""
    if isinstance(value, bool) or not isinstance(value, (float, Real)):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not (isfinite(number) and (low <= number <= high if closed else low < number < high)):
        interval = f"[{low:g}, {high:g}]" if closed else f"({low:g}, {high:g})"
        raise ValueError(f"{name} must be a finite number in {interval}, not {value}.")
    return number
