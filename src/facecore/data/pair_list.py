"""Lists of pairs of images, in the layout of LFW's pairs.txt."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facecore.core.errors import InputError
from facecore.core.validation import Array
from facecore.data.arguments import PathLike, check_path
from facecore.data.decoding import read_file, without_image_suffix
from facecore.data.sources.catalog import Catalog

_LAYOUT = "A line is 'name 1 2' for one person's images, or 'name 1 other 2' for two people's."


class Pairs(NamedTuple):
    images: Array  # (pairs, 2) indices in the catalog
    folds: Array


def read_pairs(path: PathLike, catalog: Catalog) -> Pairs:
    """The first line may give the number of folds, and of pairs of each kind in a fold."""
    path = check_path(path, "pairs")
    try:
        text = read_file(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("bad_list", "It is not UTF-8 text; save it so.", path=path) from error
    lines = [(number, _fields(line)) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, fields) for number, fields in lines if fields]
    heading = lines.pop(0)[1] if lines and _is_heading(lines[0][1]) else []
    places = _places(catalog)

    def find(number: int, name: str, shot: str) -> int:
        place = places.get((name, int(shot)))
        if place is None:
            problem = f"Line {number} asks for image {shot} of {name}, and {catalog.source} "
            remedy = "has no one file of that person whose name ends in that number."
            raise InputError("bad_list", problem, remedy, path=path)
        return place

    pairs = []
    for number, fields in lines:
        if len(fields) == 3:
            fields.insert(2, fields[0])
        if len(fields) != 4 or not (_is_number(fields[1]) and _is_number(fields[3])):
            raise InputError("bad_list", f"Line {number} is not a pair. {_LAYOUT}", path=path)
        pairs.append((find(number, *fields[:2]), find(number, *fields[2:])))
    if not pairs:
        raise InputError("bad_list", f"It has no pairs. {_LAYOUT}", path=path)
    folds = int(heading[0]) if len(heading) == 2 else 1
    if len(heading) == 2 and len(pairs) != 2 * folds * int(heading[1]):
        problem = (
            f"Its first line promises {folds} folds with {heading[1]} pairs of each kind, but it "
            f"has {len(pairs)} pairs in all. Correct that line."
        )
        raise InputError("bad_list", problem, path=path)
    return Pairs(np.array(pairs), np.arange(len(pairs)) // (len(pairs) // folds))


def _fields(line: str) -> list[str]:
    """Names may hold spaces where something else parts the fields."""
    fields = re.split(r"[\t,;]", line) if re.search(r"[\t,;]", line.strip()) else line.split()
    return [field.strip() for field in fields if field.strip()]


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 19


def _is_heading(fields: list[str]) -> bool:
    """The counts, or the titles of the columns."""
    numbers = list(map(_is_number, fields))
    return (len(fields) <= 2 and all(numbers)) or (len(fields) > 2 and not any(numbers))


def _places(catalog: Catalog) -> dict[tuple[str, int], int]:
    """Each image by its person and the number that ends its name, unless two share those."""
    keys = {}
    for place, (picture, label) in enumerate(zip(catalog.pictures, catalog.labels, strict=True)):
        if shot := re.search(r"\d+$", without_image_suffix(Path(picture.name).name)):
            keys[place] = str(label), int(shot[0])
    counts = Counter(keys.values())
    return {key: place for place, key in keys.items() if counts[key] == 1}
