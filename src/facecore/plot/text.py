"""Names come from files, so they may hold anything."""

import re

# Control codes, line breaks, changes of writing direction, and undecodable bytes of file names.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    """`value` as one line of text, with escapes for whatever would act instead of showing."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def shortened(value: object, most: int) -> str:
    """Cut in the middle, since names that begin alike often differ at the end."""
    text, half = printable(value), (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def numeric_order(label: object) -> str:
    """A sorting key that puts s2 before s10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(label))
