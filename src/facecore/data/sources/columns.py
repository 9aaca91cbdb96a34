"""Which column of a list holds the people."""

import re
from collections.abc import Sequence

from facecore.core.errors import InputError

_PERSON = re.compile(
    r"(label|person|subject|identity|individual|class|target|user|student|name)"
    r"[ _.-]?(id|name|label|no|nr|number)?"
)
_ROW_NUMBER = re.compile(r"id|index|idx|no\.?|nr\.?|row|#|(image|img|file|photo|sample)[ _-]?id|")
_REMEDY = "Call the column of people 'label' in the header."


def choose_label_column(titles: dict[int, str], cells: dict[int, list[str]]) -> int | None:
    """The column that the header calls the people's, or None if it does not say.

    Both arguments hold the columns other than the paths'.
    """
    titles = {column: title.lower() for column, title in titles.items()}
    named = [column for column, title in titles.items() if title == "label"]
    named = named or [column for column, title in titles.items() if _PERSON.fullmatch(title)]
    # "id" numbers the people in some lists, and the rows in others.
    repeating = [column for column in titles if len(set(cells[column])) < len(cells[column])]
    named = named or [column for column in repeating if titles[column] == "id"]
    for other in named[1:]:
        if not _group_alike(cells[named[0]], cells[other]):
            raise InputError(
                "ambiguous_labels",
                f"Either {titles[named[0]]!r} or {titles[other]!r} may be the person. {_REMEDY}",
            )
    if named:
        return min(named, key=lambda column: titles[column] == "name")
    if len(titles) == 1:
        ((column, title),) = titles.items()
        if _ROW_NUMBER.fullmatch(title) and _counts_rows(cells[column]):
            raise InputError(
                "ambiguous_labels", f"The column {title!r} only numbers the rows. {_REMEDY}"
            )
    return None


def _group_alike(first: Sequence[str], second: Sequence[str]) -> bool:
    return len(set(first)) == len(set(second)) == len(set(zip(first, second, strict=True)))


def _counts_rows(cells: Sequence[str]) -> bool:
    counts = (list(map(str, range(first, first + len(cells)))) for first in (0, 1))
    return len(cells) > 1 and list(cells) in counts
