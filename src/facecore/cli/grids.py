"""The values of a searched parameter, from text."""

import re
from math import isfinite
from typing import Any

from facecore.cli.methods import parse_value, split_assignment

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")


def parse_axis(text: str) -> tuple[str, Any]:
    """NAME=A,B,C gives a list, and NAME=LOW..HIGH a distribution."""
    name, values = split_assignment(text)
    if ".." not in values:
        return name, list(map(parse_value, _COMMA_OUTSIDE_BRACKETS.split(values)))
    low, high = map(parse_value, values.split("..", 1))
    if not (
        all(isinstance(end, int | float) and isfinite(end) for end in (low, high)) and low < high
    ):
        raise ValueError(f"{values!r} is not a range LOW..HIGH, such as 0.001..1.")
    from scipy import stats  # slow to import

    if isinstance(low, int) and isinstance(high, int):
        return name, stats.randint(low, high + 1)
    return name, stats.loguniform(low, high) if low > 0 else stats.uniform(low, high - low)
