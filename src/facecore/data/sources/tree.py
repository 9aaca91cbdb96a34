"""Sorting the contents of a folder or zip into faces and everything else."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import IO, NamedTuple

from facecore.core.errors import InputError, Reason
from facecore.data.decoding import has_image_suffix, open_image, without_image_suffix
from facecore.data.faces import Skipped
from facecore.data.pictures import Picture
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
            skipped.append(Skipped(item.picture.name, reason))
        else:
            files.append(item)
    order = cache(_natural_order)
    files.sort(key=lambda file: tuple(map(order, file.parts)))
    pictures, labels = [], []
    people = find_people([file.parts for file in files], pattern, zipped=zipped)
    for file, person in zip(files, people, strict=True):
        if person is None:
            skipped.append(
                Skipped(file.picture.name, Reason("stray", "outside every person's folder"))
            )
        else:
            pictures.append(file.picture)
            labels.append(person)
    skipped.sort(key=lambda item: _natural_order(item.path))
    return Catalog(source, pictures, labels, skipped)


def _why_no_image(file: File) -> Reason | None:
    if any(map(is_hidden, file.parts)):
        return Reason("hidden", "hidden or system file")
    if has_image_suffix(file.parts[-1]):
        return None
    try:
        with file.open() as stream:
            open_image(stream)
    except InputError as error:
        return Reason("other_file", "not an image") if error.kind == "not_an_image" else None
    except Exception as error:  # such as notes that start with "BM", as a bitmap does
        return Reason("damaged", f"not a readable image ({error})")
    return None


def _natural_order(text: str) -> tuple[list[object], str]:
    """s2 sorts before s10, and "a.png" before "a (2).png"."""
    pieces = _NUMBER.split(without_image_suffix(text).casefold())
    pieces[1::2] = map(int, pieces[1::2])
    return list(pieces), text
