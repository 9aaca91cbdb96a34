"""Sorting the contents of a folder or zip into faces and everything else."""

import re
from collections.abc import Callable, Iterable
from typing import IO, NamedTuple

from facecore.data.decoding import has_image_suffix, starts_like_image, without_image_suffix
from facecore.data.faces import Skipped
from facecore.data.reader import Picture
from facecore.data.sources.catalog import Catalog, Exclusions
from facecore.data.sources.people import Parts, find_people

_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
_NUMBER = re.compile(r"([0-9]+)")


class File(NamedTuple):
    parts: Parts
    picture: Picture
    open: Callable[[], IO[bytes]]


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in _SYSTEM_FOLDERS


def catalog_tree(
    source: str,
    items: Iterable[File | Skipped],
    pattern: re.Pattern[str] | None,
    excluded: Exclusions,
    *,
    zipped: bool,
) -> Catalog:
    files, skipped = [], []
    for item in items:
        if isinstance(item, Skipped):
            skipped.append(item)
        elif reason := excluded(item.parts) or _why_no_image(item):
            skipped.append(Skipped(item.picture.path, reason))
        else:
            files.append(item)
    files.sort(key=lambda file: _natural_order("\0".join(file.parts)))
    pictures, labels = [], []
    people = find_people(source, [file.parts for file in files], pattern, zipped=zipped)
    for file, person in zip(files, people, strict=True):
        if person is None:
            skipped.append(Skipped(file.picture.path, "outside every person's folder"))
        else:
            pictures.append(file.picture)
            labels.append(person)
    skipped.sort(key=lambda item: _natural_order(item.path))
    return Catalog(source, pictures, labels, skipped)


def _why_no_image(file: File) -> str | None:
    if any(map(is_hidden, file.parts)):
        return "hidden or system file"
    if has_image_suffix(file.parts[-1]):
        return None
    try:
        with file.open() as stream:
            return None if starts_like_image(stream) else "not an image"
    except Exception as error:  # such as notes that start with "BM", as a bitmap does
        return f"not a readable image ({error})"


def _natural_order(text: str) -> tuple[list[object], str]:
    """s2 sorts before s10, and "a.png" before "a (2).png"."""
    pieces = _NUMBER.split(without_image_suffix(text).casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return list(pieces), text
