"""Named arrays in an uncompressed .npz file: written atomically, and read without trust."""

import os
import zipfile
from io import BytesIO
from math import prod
from pathlib import Path
from tokenize import TokenError

import numpy as np

from facecore.core.validation import Array

_NPY_HEADER_BYTES = 4096


def write_arrays(path: str | os.PathLike[str], arrays: dict[str, Array]) -> None:
    from facecore.core.safe_write import replacing  # its lock takes 30 ms to import

    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **contiguous)


def read_arrays(path: str | os.PathLike[str]) -> dict[str, Array]:
    """Unlike np.load, this always checks the CRCs and allocates no more than the file's size."""
    with Path(path).open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                members = archive.infolist()
                if any(member.compress_type != zipfile.ZIP_STORED for member in members):
                    raise ValueError("it is compressed")
                if (
                    sum(member.compress_size for member in members)
                    > os.fstat(file.fileno()).st_size
                ):
                    raise ValueError("its members are larger than the file")
                return {m.filename.removesuffix(".npy"): _parse(archive.read(m)) for m in members}
        except (
            zipfile.BadZipFile,
            EOFError,
            OSError,
            RuntimeError,
            SyntaxError,
            TokenError,
        ) as error:
            raise ValueError(str(error)) from error


def _parse(content: bytes) -> Array:
    stream = BytesIO(content[:_NPY_HEADER_BYTES])
    if np.lib.format.read_magic(stream) != (1, 0):
        raise ValueError("an array has an unknown .npy version")
    shape, fortran_order, dtype = np.lib.format.read_array_header_1_0(stream)
    if dtype.hasobject:
        raise ValueError("it holds a pickle")
    if (
        fortran_order
        or not dtype.isnative
        or prod(shape) * dtype.itemsize != len(content) - stream.tell()
    ):
        raise ValueError("an array does not match its description")
    return np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
