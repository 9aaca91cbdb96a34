"""Telling from a file's folder whom it shows. A layout with two readings is refused."""

import re
from collections import Counter, defaultdict

from facecore.core.errors import InputError, Option
from facecore.data.decoding import without_image_suffix
from facecore.data.sources.names import (
    check_spellings,
    is_nameless,
    mentions,
    normalize_name,
    numbered_name,
    people_in_names,
    series_name,
)

Parts = tuple[str, ...]

# train, training-data, TestDatabase, probe_set, known_faces, images, session2, day1, 2024-01-31
_FILLER = r"(data|base|set|images?|imgs?|faces|photos|pics|split|dir|folder|[\W\d_])*"
_SET_NAME = re.compile(
    rf"{_FILLER}(train(ing)?|test(ing)?|valid(ation)?|eval|gallery|probes?|query|known"
    rf"|data|images|faces|photos|session|part|fold){_FILLER}"
    r"|(day|week|cam|camera|batch|set|group)[ _-]?\d+|(19|20)\d\d[-_.][01]\d[-_.][0-3]\d",
    re.I,
)
_DATE = re.compile(r"(19|20)\d\d(\d{4})?([\W_].*)?")
_NEARLY_ALL = 0.8  # someone with an album or two also has loose photos; a set of people has none
_OWN_FOLDER = Option("pattern", "([^/]+)/[^/]+$")
_FIRST_WORD = Option("pattern", "^([^_]+)_")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    if not isinstance(pattern, str | re.Pattern):
        raise TypeError(f"pattern must be a regular expression, not {pattern!r}.")
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(
            "bad_pattern", Option("pattern", pattern), f" is no regular expression ({error})."
        ) from error


def find_people(
    paths: list[Parts], pattern: re.Pattern[str] | None, *, zipped: bool
) -> list[str] | list[str | None]:
    """The person in each image, or None for a stray one beside the people's folders."""
    paths = [tuple(map(normalize_name, parts)) for parts in paths]
    if pattern:
        return [_from_pattern(parts, pattern) for parts in paths]
    depth = _wrapping_depth(paths)
    folders = [parts[depth] if len(parts) > depth + 1 else None for parts in paths]
    names, counts = [parts[-1] for parts in paths], Counter(folders)
    if counts[None] == len(paths):
        return people_in_names(names)
    if counts[None] > len(paths) / 2:
        raise _ambiguous(
            f"It has images both loose, such as {names[folders.index(None)]}, and in folders such "
            f"as {next(filter(None, folders))}. Leave one kind out with ",
            Option("exclude"),
            ".",
        )
    inside = [parts for parts in paths if len(parts) > depth + 1]
    if len(counts) == 1:
        if _is_one_person(str(folders[0]), names, zipped):
            return folders
        return find_people([parts[depth + 1 :] for parts in paths], None, zipped=False)
    _check_folders_are_people(inside, depth)
    check_spellings(filter(None, counts), ", or pass ", _top_folder(depth))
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


def _is_one_person(folder: str, names: list[str], zipped: bool) -> bool:
    """A lone folder of images is either one person's or, as is usual in a zip, a flat set."""
    if _SET_NAME.fullmatch(folder):
        return False
    if all(is_nameless(without_image_suffix(name)) for name in names):
        return True
    try:
        people = len(set(people_in_names(names)))
    except InputError:
        if zipped:
            return False
        stems = set(filter(None, map(numbered_name, names)))
        people = sum(not is_nameless(stem) for stem in stems)
    if not zipped and 1 < people < len(names):
        raise _ambiguous(
            f"It has one folder, {folder}, whose file names suggest several people. If so, load "
            "that folder itself; if it is one person, pass ",
            _OWN_FOLDER,
            ".",
        )
    return people == 1 or not zipped


def _check_folders_are_people(paths: list[Parts], depth: int) -> None:
    """Refuse folders that are named like sets, or whose contents look like several people."""
    folders = list(dict.fromkeys(parts[depth] for parts in paths))
    homes = _possible_people(paths, depth)
    shared = [name for name, found_in in homes.items() if len(set(found_in)) > 1]
    subfolders = {parts[depth + 1] for parts in paths if len(parts) > depth + 2}
    # The subfolders and series of files that one folder has to itself, unless they repeat its name.
    own = [
        name
        for name, (home, *others) in homes.items()
        if set(others) <= {home}
        and (name != home if name in subfolders else others and not mentions(name, home))
    ]
    is_divided = sum(len(homes[name]) for name in own) > _NEARLY_ALL * len(paths)
    if named := next(filter(_SET_NAME.fullmatch, folders), None):
        doubt = f"{named} looks like a set of people, not a person."
    elif len(shared) >= (2 if _DATE.fullmatch(folders[0]) else max(len(folders), 2)):
        doubt = (
            f"{shared[0]} and {shared[1]} each appear in several folders, so a folder such as "
            f"{folders[0]} may be a set of people, not a person."
        )
    elif is_divided and (subfolders.intersection(own) or len(own) > len(folders)):
        doubt = (
            f"Its {len(folders)} folders hold {len(own)} names, such as {own[0]} in "
            f"{homes[own[0]][0]}, so each may be a set of people, not a person."
        )
    else:
        return
    nested = bool(subfolders)
    raise _ambiguous(
        f"{doubt} Load one set alone, or pass ",
        _OWN_FOLDER if nested else _FIRST_WORD,
        " to take each file's own folder" if nested else " to take each file's name up to '_'",
        " as the person. If the folders are people after all, pass ",
        _top_folder(depth),
        ".",
    )


def _top_folder(depth: int) -> Option:
    return Option("pattern", f"^{'[^/]+/' * depth}([^/]+)/")


def _possible_people(paths: list[Parts], depth: int) -> dict[str, list[str]]:
    """The names of subfolders and numbered files, each with its images' top folders."""
    homes = defaultdict(list)
    in_names = {name: series_name(name) for name in {parts[-1] for parts in paths}}
    for parts in paths:
        is_nested = len(parts) > depth + 2
        name = parts[depth + 1] if is_nested else in_names[parts[-1]]
        # People's folders are often numbers. In a file's name, a number is mostly the shot.
        if name and ((is_nested and name.isdecimal()) or not is_nameless(name)):
            homes[name].append(parts[depth])
    return {name: found_in for name, found_in in homes.items() if not _DATE.fullmatch(name)}


def _from_pattern(parts: Parts, pattern: re.Pattern[str]) -> str:
    text = "/".join(parts) if "/" in pattern.pattern else parts[-1]
    match = pattern.search(text)
    if not (person := match and match[min(pattern.groups, 1)]):
        raise InputError(
            "bad_pattern",
            Option("pattern", pattern.pattern),
            f" finds no person in {text}; change it, or leave the file out with ",
            Option("exclude"),
            ".",
        )
    return person


def _ambiguous(*parts: str | Option) -> InputError:
    return InputError("ambiguous_labels", *parts)
