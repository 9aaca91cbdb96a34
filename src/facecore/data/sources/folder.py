"""The files in a folder."""

import io
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from facecore.data.decoding import decode_file
from facecore.data.faces import Skipped
from facecore.data.reader import Picture
from facecore.data.sources.people import Parts
from facecore.data.sources.tree import File, is_hidden


def list_folder(
    folder: str, parts: Parts = (), ancestors: tuple[str, ...] = ()
) -> Iterator[File | Skipped]:
    """Everything below `folder`, following links."""
    target = os.path.realpath(folder)
    if target in ancestors:
        yield Skipped(folder, "link to a folder above it")
        return
    entries = list(os.scandir(folder))
    if parts and not entries:
        yield Skipped(folder, "empty folder")
    for entry in entries:
        path, below = entry.path, (*parts, entry.name)
        if not entry.is_dir():
            if entry.is_file() or not Path(path).exists():  # a broken link is a missing file
                picture = Picture(path, partial(decode_file, path))
                yield File(below, picture, partial(io.FileIO, path))
            else:
                yield Skipped(path, "not a regular file")
        elif is_hidden(entry.name):
            yield Skipped(path, "hidden or system folder")
        else:
            yield from list_folder(path, below, (*ancestors, target))
