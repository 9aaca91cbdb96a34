"""What a source holds, and what to leave out of it."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from facecore.core.errors import Reason
from facecore.data.faces import Skipped
from facecore.data.pictures import Picture

# Given the parts of a relative path, the reason to leave it out, if there is one.
Exclusions = Callable[[Sequence[str]], Reason | None]


class Catalog(NamedTuple):
    source: str
    pictures: list[Picture]
    labels: list[str] | list[int]
    skipped: list[Skipped]


def compile_exclusions(exclude: str | Iterable[str]) -> Exclusions:
    """A wildcard may match a file's name, a folder's name or the whole path, in any case."""
    if isinstance(exclude, str) or not isinstance(exclude, Iterable):
        exclude = [exclude]
    matchers = {}
    for wildcard in exclude:
        if not isinstance(wildcard, str):
            raise TypeError(f"exclude takes patterns such as '*.bad', or (), not {wildcard!r}.")
        matchers[wildcard] = re.compile(fnmatch.translate(wildcard.rstrip("/")), re.I).match

    @lru_cache(1024)  # the files of a set share their folders, and often their names
    def match(name: str) -> str | None:
        for wildcard, matches in matchers.items():
            if matches(name):
                return wildcard
        return None

    def reason(parts: Sequence[str]) -> Reason | None:
        for name in (*parts, "/".join(parts)):
            if wildcard := match(name):
                return Reason("excluded", f"excluded by {wildcard!r}")
        return None

    return reason
