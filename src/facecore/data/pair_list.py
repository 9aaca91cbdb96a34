"""Lists of pairs of images, in the layout of LFW's pairs.txt."""

import csv
import re
from collections import Counter
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facecore.core.errors import InputError
from facecore.core.validation import Array
from facecore.data.arguments import PathLike, check_path
from facecore.data.decoding import read_file, without_image_suffix
from facecore.data.sources.catalog import Catalog
from facecore.data.sources.names import normalize_name

_LAYOUT = "A line is 'name 1 2' for one person's images, or 'name 1 other 2' for two people's."


class Pairs(NamedTuple):
    images: Array  # (pairs, 2) indices in the catalog
    folds: Array


def read_pairs(path: PathLike, catalog: Catalog) -> Pairs:
    """A line above the pairs may give the number of folds, and of pairs of each kind in a fold."""
    path = check_path(path, "pairs")
    try:
        text = read_file(path).decode("utf-8-sig")
        lines = [(number, _fields(line)) for number, line in enumerate(text.splitlines(), 1)]
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError("bad_list", "It is no list in UTF-8; save it so.", path=path) from error
    lines = [(number, fields) for number, fields in lines if fields]
    places, people = _places(catalog), set(map(str, catalog.labels))
    above = list(takewhile(lambda line: _is_heading(line[1], people), lines))
    counts = next((fields for _, fields in above if all(map(_is_number, fields))), [])

    def find(number: int, name: str, shot: str) -> int:
        place = places.get((normalize_name(name), int(shot)))
        if place is None:
            problem = f"Line {number} asks for image {shot} of {name}, and {catalog.source} "
            remedy = "has no one file of that person whose name ends in that number."
            raise InputError("bad_list", problem, remedy, path=path)
        return place

    pairs = []
    for number, fields in lines[len(above) :]:
        if len(fields) == 3:
            fields.insert(2, fields[0])
        if len(fields) != 4 or not (_is_number(fields[1]) and _is_number(fields[3])):
            raise InputError("bad_list", f"Line {number} is not a pair. {_LAYOUT}", path=path)
        pairs.append((find(number, *fields[:2]), find(number, *fields[2:])))
    if not pairs:
        raise InputError("bad_list", f"It has no pairs. {_LAYOUT}", path=path)
    folds = int(counts[0]) if len(counts) == 2 else 1
    if len(counts) == 2 and len(pairs) != 2 * folds * int(counts[1]):
        problem = (
            f"Its heading promises {folds} folds with {counts[1]} pairs of each kind, but it "
            f"has {len(pairs)} pairs in all. Correct that line."
        )
        raise InputError("bad_list", problem, path=path)
    return Pairs(np.array(pairs), np.arange(len(pairs)) // (len(pairs) // folds))


def _fields(line: str) -> list[str]:
    """Names may hold spaces where something else parts the fields. Data frames write 2 as 2.0."""
    if line.lstrip().startswith("#"):
        return []
    delimiter = next((each for each in "\t;,|" if each in line.strip()), " ")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [re.sub(r"^(\d+)\.0+$", r"\1", cell.strip()) for cell in cells if cell.strip()]


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) < 19


def _is_heading(fields: list[str], people: set[str]) -> bool:
    """The counts, a title or the names of the columns; but never a pair with a slip in it."""
    if len(fields) <= 2 and all(map(_is_number, fields)):
        return True
    is_numbered = len(fields) in (3, 4) and _is_number(fields[1]) and _is_number(fields[-1])
    return not is_numbered and normalize_name(fields[0]) not in people


def _places(catalog: Catalog) -> dict[tuple[str, int], int]:
    """Each image by its person and the number that ends its name, unless two share those."""
    keys = {}
    for place, (picture, label) in enumerate(zip(catalog.pictures, catalog.labels, strict=True)):
        if shot := re.search(r"\d+$", without_image_suffix(Path(picture.name).name)):
            keys[place] = str(label), int(shot[0])
    counts = Counter(keys.values())
    return {key: place for place, key in keys.items() if counts[key] == 1}
