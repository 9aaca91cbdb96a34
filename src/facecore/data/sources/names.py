"""Telling from a file's name whom it shows. Names with two readings are refused."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

from facecore.core.errors import InputError, Option
from facecore.data.decoding import without_image_suffix

_DATE = r"(?:19|20)\d\d-?[01]\d-?[0-3]\d"
# anna_20240101_120000, anna_1, anna (2)
_NUMBERED = re.compile(rf"(.+?)(?:[ _.-]+{_DATE}[\d _.:T-]*|[ _.-]+\d+|[ _]*\(\d+\))")
_YALE = re.compile(r"(\D+\d+)\.[a-z]+")  # subject01.happy
_NAMELESS = re.compile(
    r"(_?(img|dsc[nf]?|pxl|(win|mg)(?!.[a-z])|image|photo|picture|pic|frame|screenshot"
    r"|whatsapp image)"
    rf"|{_DATE})([\W\d_].*)?|face|person|subject|user|sample",
    re.I,
)
# s1 and s2, or User.1 and User.2 as OpenCV's tutorials have them, are people with numbers.
_COUNTER = re.compile(
    r"[^\W\d_]?|id|sub|subj|subject|person|user|student|face|class|employee|actor", re.I
)
_ENDS_IN_NUMBER = re.compile(r"(.*?)[ _.-]*\d+")
_MOST_SITTINGS = 3  # more numbers than this after the only name in a set count people
_LETTERS = re.compile(r"[^\W\d_]*")
_SEPARATOR = re.compile(r"[ _.-]+")


def normalize_name(name: str) -> str:
    """macOS spells accents in file names as two code points, and keyboards as one."""
    return unicodedata.normalize("NFC", name)


def check_spellings(names: Iterable[str], *remedy: str | Option) -> None:
    """Refuse Anna Lee beside anna_lee. `remedy` is another way to keep them apart."""
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(_plainly(name), name)) != name:
            raise InputError(
                "ambiguous_labels",
                f"{other!r} and {name!r} may be one person or two. If one, spell them alike. If "
                "two, rename one",
                *remedy,
                ".",
            )


def mentions(name: str, person: str) -> bool:
    """Whether a file is named after this person, as yaleB01_P00A is."""
    return f" {_plainly(person)} " in f" {_plainly(name)} "


def _plainly(name: str) -> str:
    return " ".join(name.replace("_", " ").casefold().split())


def is_nameless(stem: str) -> bool:
    """Whether this is a number, or what a camera or a script calls any picture."""
    return stem.isdecimal() or _NAMELESS.fullmatch(stem) is not None


def numbered_name(name: str) -> str | None:
    """What stands before the number of the shot, if there is such a number."""
    stem = without_image_suffix(name)
    match = _NUMBERED.fullmatch(stem) or _YALE.fullmatch(stem)
    return match[1] if match else None


def series_name(name: str) -> str | None:
    """As `numbered_name`, but the number may follow directly, as in anna1.jpg."""
    joined = _ENDS_IN_NUMBER.fullmatch(without_image_suffix(name))
    return numbered_name(name) or (joined[1] if joined else None)


def people_in_names(names: list[str]) -> list[str]:
    found = list(map(numbered_name, names))
    people = [each or without_image_suffix(name) for each, name in zip(found, names, strict=True)]
    numbered = set(filter(None, found))
    distinct = list(dict.fromkeys(people))
    initials = Counter(map(_leading_letters, distinct))
    doubtful = _perhaps_one_person(distinct) | _perhaps_sittings(distinct)
    for name, person in zip(names, people, strict=True):
        # anna1 and anna2, or anna_sad and anna_glad, may be one person or two.
        is_vague = person.isdecimal() or initials[_leading_letters(person)] > 1
        if (
            person in doubtful
            or _NAMELESS.fullmatch(person)
            or (is_vague and person not in numbered)
        ):
            raise InputError(
                "ambiguous_labels",
                f"Cannot tell whom {name} shows. Use one subfolder a person, names such as "
                "anna_1.jpg, or a regular expression whose first group is the person: ",
                Option("pattern", "^([^_.]+)"),
                " for the first word, ",
                Option("pattern", r"^([^\d_.]+)"),
                " for that word without its number, ",
                Option("pattern", r"(.+)[_.]\d+\."),
                " for all before the last number, ",
                Option("pattern", r"(.+)\."),
                " for the whole name.",
            )
    check_spellings(distinct)
    return people


def _leading_letters(name: str) -> str:
    return _LETTERS.findall(name)[0].casefold()


def _perhaps_one_person(people: list[str]) -> set[str]:
    """Names that share a first word, unless what follows it looks like a surname.

    Anna_Lee and Anna_Roy are two people. anna_happy and anna_sad, or KA.AN1 and KA.HA1, may be one.
    """
    endings: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for person in people:
        first, *rest = _SEPARATOR.split(person, maxsplit=1)
        endings[first.casefold()][person] = "".join(rest)
    namesakes = [group for group in endings.values() if len(group) > 1]
    shared = [ending for group in namesakes for ending in group.values()]
    if len(endings) == 1 and all(ending.isdecimal() for ending in shared):
        return set()  # left to _perhaps_sittings
    # Few people share a surname, but everyone has a Happy and a Sad.
    uses = Counter(ending for group in endings.values() for ending in group.values())
    are_conditions = 2 * sum(uses[ending] > 1 for ending in shared) > len(shared)
    serial = {  # 01_anna and 02_anna
        person
        for first, group in endings.items()
        for person, ending in group.items()
        if first.isdecimal() and ending[:1].isalpha() and uses[ending] > 1
    }
    return serial | {
        person
        for group in namesakes
        if are_conditions or sum(not _is_surname(ending) for ending in group.values()) > 1
        for person in group
    }


def _perhaps_sittings(people: list[str]) -> set[str]:
    """Names that differ only by a last number: anna1 and anna2 may be two sittings of Anna's."""
    by_stem = defaultdict(set)
    for person in people:
        if match := _ENDS_IN_NUMBER.fullmatch(person):
            by_stem[match[1].casefold()].add(person)
    return {
        person
        for stem, group in by_stem.items()
        if len(group) > 1
        and not _COUNTER.fullmatch(stem)
        and not len(group) == len(people) > _MOST_SITTINGS
        for person in group
    }


def _is_surname(text: str) -> bool:
    is_cased_as_one = not (text.islower() or text.isupper())
    return bool(text) and is_cased_as_one and not any(map(str.isdigit, text))
