"""The model file: an uncompressed .npz of arrays and one JSON header. See docs/model-format.md."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from facecore._kernels.passes.spreads import largest_magnitude
from facecore.core.validation import Array, check_integer

FORMAT = "facecore"
VERSION = 2
MAX_HEADER_BYTES = 16 << 20
# A frozen step stands in a recognizer's parameters and in its state, and is stored once. The limit
# bounds the work that a header can ask for by the size of the file.
_MOST_USES = 4

CLASSES: dict[str, Any] = {}


@dataclass
class _Members:
    """The arrays of one file, by name."""

    arrays: dict[str, Array] = field(default_factory=dict)
    version: int = VERSION
    uses: Counter[str] = field(default_factory=Counter)

    def put(self, array: Array) -> str:
        equals = (
            name
            for name, other in self.arrays.items()
            if (other.dtype, other.shape) == (array.dtype, array.shape)
            and self.uses[name] < _MOST_USES
            and np.array_equal(other, array)
        )
        name = next(equals, str(len(self.arrays)))
        self.arrays[name] = array
        self.uses[name] += 1
        return name

    def get(self, name: str) -> Array:
        self.uses[name] += 1
        if self.uses[name] > _MOST_USES:
            raise ValueError(f"array {name} is used too often")
        return self.arrays[name]


def save(model: Any, path: str | PathLike[str]) -> None:
    from facecore.core.archive import write_arrays  # zipfile is slow to import

    arrays = _Members()
    header = json.dumps({"format": FORMAT, "version": VERSION, "model": _encode(model, arrays)})
    if len(header) > MAX_HEADER_BYTES:
        raise ValueError(f"The model's parameters take more than {MAX_HEADER_BYTES >> 20} MiB.")
    write_arrays(path, {"header": np.frombuffer(header.encode(), np.uint8), **arrays.arrays})


def load(path: str | PathLike[str]) -> Any:
    """Read a model that `save` wrote, in this release or any earlier. Nothing in it is ever run.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    estimator
        The fitted model, of the class that was saved.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.lbph().fit(fc.make_faces(people=2, shots=2)).save("people.npz")
    >>> fc.load("people.npz").classes_.tolist()
    ['s1', 's2']
    """
    from facecore.core.archive import read_arrays

    try:
        arrays = read_arrays(path)
        if len(arrays["header"]) > MAX_HEADER_BYTES:
            raise ValueError(f"its header is over the limit of {MAX_HEADER_BYTES >> 20} MiB")
        header = json.loads(arrays["header"].tobytes())
        if header["format"] != FORMAT:
            raise ValueError(f"its format is {header['format']!r}")
        version = check_integer("version", header["version"])
        if version <= VERSION:
            with np.errstate(all="raise", under="ignore"):
                model = _decode(header["model"], _Members(arrays, version))
            model._check_fitted()
            return model
    except (
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        if is_from_opencv(path):
            raise ValueError(
                f"{path} is OpenCV's. Convert it with facecore.from_opencv(path).save(new_path)."
            ) from error
        raise ValueError(
            f"{path} is damaged or is not a facecore model ({type(error).__name__}: {error}). "
            "Restore it from a copy, or train the model again."
        ) from error
    raise ValueError(
        f"{path} has format version {version}, and this facecore reads up to {VERSION}. "
        "Upgrade facecore to open it."
    )


@contextmanager
def edit(path: str | PathLike[str]) -> Iterator[Any]:
    """Load a model, and save it again at the end of a `with` block, while other writers wait.

    If the block raises an error, the file stays as it was.

    Parameters
    ----------
    path : str or path

    Yields
    ------
    estimator
        The model, to be changed in place.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.lbph().fit(fc.make_faces(people=3, shots=2)).save("people.npz")
    >>> with fc.edit("people.npz") as model:
    ...     _ = model.remove("s2")
    >>> fc.load("people.npz").classes_.tolist()
    ['s1', 's3']
    """
    from facecore.core.safe_write import locked

    Path(path).stat()  # for Python's own error if it is missing
    with locked(path):
        model = load(path)
        yield model
        model.save(path)


def is_from_opencv(path: str | PathLike[str]) -> bool:
    """Whether the file starts as OpenCV's YAML and XML do."""
    with Path(path).open("rb") as stream:
        return stream.read(5) in (b"%YAML", b"<?xml")


def _encode(value: Any, arrays: _Members) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, (int, float, str)):
        return value
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": _encode([list(item) for item in value.items()], arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype.kind == "O":
            return {"labels": arrays.put(np.array([json.dumps(item) for item in value]))}
        return {"array": arrays.put(value)}
    if type(value).__name__ == "FrozenEstimator":  # scikit-learn's
        value = CLASSES["Frozen"](value.estimator)
    if CLASSES.get(type(value).__name__) is not type(value):
        raise TypeError(
            f"{type(value).__module__}.{type(value).__name__} cannot be saved: the file holds only "
            "facecore's estimators, NumPy arrays, numbers and text. Use pickle for this model."
        )
    entry = {"class": type(value).__name__, "params": _encode_each(value.get_params(False), arrays)}
    if value.__sklearn_is_fitted__():
        entry["input_shape"] = list(value.input_shape_)
        if value._columns is not None:
            entry["columns"] = _encode(value._columns, arrays)
        entry["fitted"] = _encode_each(
            {name: getattr(value, name) for name in value._saved}, arrays
        )
    return entry


def _encode_each(values: Mapping[str, Any], arrays: _Members) -> dict[str, Any]:
    return {name: _encode(value, arrays) for name, value in values.items()}


def _decode(entry: Any, arrays: _Members) -> Any:
    match entry:
        case list():
            return [_decode(item, arrays) for item in entry]
        case {"float": text}:
            return float(text)
        case {"tuple": items}:
            return tuple(_decode(items, arrays))
        case {"dict": items}:
            return dict(_decode(items, arrays))
        case {"array": name}:
            return arrays.get(name)
        case {"labels": name}:
            return np.fromiter(map(json.loads, arrays.get(name)), object)
        case dict():
            return _decode_model(entry, arrays)
    return entry


def _decode_model(entry: dict[str, Any], arrays: _Members) -> Any:
    params = {name: _decode(value, arrays) for name, value in entry["params"].items()}
    model = CLASSES[entry["class"]](**params)
    if "fitted" not in entry:
        return model
    shape = tuple(check_integer("input_shape", size) for size in entry["input_shape"])
    if len(shape) not in (1, 2):
        raise ValueError(f"input_shape is {shape}")
    fitted = {name: _decode(value, arrays) for name, value in entry["fitted"].items()}
    if arrays.version == 1:
        fitted = model._from_format_1(params, fitted)
    fitted = {name: fitted[name] for name in model._saved}
    check_fields(fitted, model._saved, {"d": prod(shape)})
    if "columns" in entry:
        fitted["_columns"] = _decode(entry["columns"], arrays)
        check_fields(fitted, {"_columns": "label d"}, {"d": prod(shape)})
    return model._adopt(shape, **fitted)


_KINDS = {"float": "f", "int": "i", "label": "biufUO"}


def check_fields(fitted: dict[str, Any], fields: Mapping[str, str], sizes: dict[str, int]) -> None:
    """Hold each value to its field: an array type and the names of its sizes, as "float k d".

    A name means the same size throughout, and `d` is the number of input features. An empty field
    is left to the estimator's `_derive` to check.
    """
    for name, form in fields.items():
        if not form:
            continue
        kind, *dimensions = form.split()
        array = fitted[name]
        if array.dtype.kind not in _KINDS[kind] or array.ndim != len(dimensions):
            raise ValueError(f"{name} is {array.ndim}-dimensional {array.dtype}")
        if array.shape != tuple(map(sizes.setdefault, dimensions, array.shape)):
            raise ValueError(f"{name} has shape {array.shape}")
        if kind == "float" and not np.isfinite(largest_magnitude(np.atleast_2d(array))):
            raise ValueError(f"{name} is not finite")
        if array.dtype.kind == "O" and not all(
            isinstance(each, (int, float, str)) for each in array
        ):
            raise ValueError(f"{name} holds something other than labels")
