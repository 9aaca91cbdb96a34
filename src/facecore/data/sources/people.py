"""Telling from a file's folder or name whom it shows."""

import re
import unicodedata
from collections import Counter, defaultdict

from facecore.data.decoding import without_image_suffix

Parts = tuple[str, ...]

_NUMBERED = re.compile(r"(.+?)(?:[ _.-]+\d+|[ _]*\(\d+\))")  # anna_1, anna (2)
_YALE = re.compile(r"(\D+\d+)\.[a-z]+")  # subject01.happy
_FIRST_WORD = re.compile(r"[^\W\d_]*")
_CAMERA = re.compile(
    r"(_?(img|dsc[nf]?|pxl|win|mg|image|photo|picture|pic|frame|screenshot|whatsapp image)"
    r"|(19|20)\d\d-?\d\d-?\d\d)([\W\d_].*)?",
    re.I,
)
_SPLITS = {"train", "training", "test", "testing", "val", "valid", "validation", "gallery", "probe"}
_REMEDY = (
    "Use one subfolder a person, names such as anna_1.jpg, or pattern= with a regular expression "
    r"whose first group is the person: '^([^_]+)_' for all before '_', '(.+)\.' for the whole name."
)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    if not isinstance(pattern, str | re.Pattern):
        raise TypeError(f"pattern must be a regular expression, not {pattern!r}.")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise ValueError(f"pattern={pattern!r} is no regular expression ({error}).") from error


def normalize_name(name: str) -> str:
    """macOS spells accents in file names as two code points, and keyboards as one."""
    return unicodedata.normalize("NFC", name)


def find_people(
    source: str, paths: list[Parts], pattern: re.Pattern[str] | None, *, zipped: bool
) -> list[str] | list[str | None]:
    """The person in each image, or None for a stray one beside the people's folders."""
    paths = [tuple(map(normalize_name, parts)) for parts in paths]
    if pattern:
        return [_from_pattern(source, parts, pattern) for parts in paths]
    depth = _wrapping_depth(paths)
    folders = [parts[depth] if len(parts) > depth + 1 else None for parts in paths]
    names, counts = [parts[-1] for parts in paths], Counter(folders)
    if counts[None] == len(paths):
        return _from_names(source, names)
    if counts[None] > len(paths) / 2:
        raise ValueError(
            f"{source} has images both loose, such as {names[folders.index(None)]}, and in folders "
            f"such as {next(filter(None, folders))}. Leave one kind out with exclude=."
        )
    if len(counts) == 1:
        if _is_one_person(source, str(folders[0]), names, zipped):
            return folders
        return find_people(source, [parts[depth + 1 :] for parts in paths], None, zipped=False)
    for folder, parts in zip(folders, paths, strict=True):
        if folder and folder.lower() in _SPLITS and len(parts) > depth + 2:
            raise ValueError(
                f"{folder} in {source} is a set of people, not a person. Load it alone, or pass "
                "pattern='([^/]+)/[^/]+$' to take each file's own folder as the person."
            )
    return folders


def _wrapping_depth(paths: list[Parts]) -> int:
    """How many folders merely wrap the people's folders, as the top one of most zips does."""
    depth = 0
    while (
        len({parts[depth] for parts in paths if len(parts) > depth + 1}) == 1
        and sum(len(parts) > depth + 2 for parts in paths) > len(paths) / 2
    ):
        depth += 1
    return depth


def _is_one_person(source: str, folder: str, names: list[str], zipped: bool) -> bool:
    """A lone folder of images is either one person's or, as is usual in a zip, a flat set."""
    stems = map(without_image_suffix, names)
    if all(stem.isdecimal() or _CAMERA.fullmatch(stem) for stem in stems):
        return True
    try:
        people = len(set(_from_names(source, names)))
    except ValueError:
        return not zipped
    if not zipped and 1 < people < len(names):
        raise ValueError(
            f"{source} has one folder, {folder}, whose file names suggest several people. If so, "
            "load that folder itself; if it is one person, pass pattern='([^/]+)/[^/]+$'."
        )
    return people == 1 or not zipped


def _from_names(source: str, names: list[str]) -> list[str]:
    stems = list(map(without_image_suffix, names))
    matches = [_NUMBERED.fullmatch(stem) or _YALE.fullmatch(stem) for stem in stems]
    people = [match[1] if match else stem for match, stem in zip(matches, stems, strict=True)]
    certain = {match[1] for match in matches if match}
    namesakes = defaultdict(set)
    for person in people:
        namesakes[_first_word(person)].add(person)
    for name, person in zip(names, people, strict=True):
        # anna1 and anna2, or anna_sad and anna_glad, may be one person or two.
        doubtful = person.isdecimal() or len(namesakes[_first_word(person)]) > 1
        if _CAMERA.fullmatch(person) or (doubtful and person not in certain):
            raise ValueError(f"Cannot tell whom {name} in {source} shows. {_REMEDY}")
    return people


def _first_word(name: str) -> str:
    return _FIRST_WORD.findall(name)[0].casefold()


def _from_pattern(source: str, parts: Parts, pattern: re.Pattern[str]) -> str:
    text = "/".join(parts) if "/" in pattern.pattern else parts[-1]
    match = pattern.search(text)
    if not (person := match and match[min(pattern.groups, 1)]):
        raise ValueError(
            f"pattern={pattern.pattern!r} finds no person in {text} in {source}; "
            "change it, or leave the file out with exclude=."
        )
    return person
