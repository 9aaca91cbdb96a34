"""The files in a folder."""

import io
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from facecore.core.errors import Reason
from facecore.data.faces import Skipped
from facecore.data.pictures import file_picture
from facecore.data.sources.people import Parts
from facecore.data.sources.tree import File, is_hidden


def list_folder(
    folder: str, parts: Parts = (), ancestors: tuple[str, ...] = ()
) -> Iterator[File | Skipped]:
    """Everything below `folder`, following links."""
    target = os.path.realpath(folder)
    if target in ancestors:
        yield Skipped(folder, Reason("unreadable", "link to a folder above it"))
        return
    entries = list(os.scandir(folder))
    if parts and not entries:
        yield Skipped(folder, Reason("empty_folder", "empty folder"))
    for entry in entries:
        path, below = entry.path, (*parts, entry.name)
        if not entry.is_dir():
            if entry.is_file() or not Path(path).exists():  # a broken link is a missing file
                yield File(below, file_picture(path), partial(io.FileIO, path))
            else:
                yield Skipped(path, Reason("unreadable", "not a regular file"))
        elif is_hidden(entry.name):
            yield Skipped(path, Reason("hidden", "hidden or system folder"))
        else:
            yield from list_folder(path, below, (*ancestors, target))
