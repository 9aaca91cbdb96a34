"""Results on standard output: a table, CSV or JSON."""

import csv
import json
import sys
import unicodedata
from collections.abc import Mapping, Sequence
from math import isfinite
from numbers import Real
from typing import Any, TypeAlias

import click

from facecore.cli.markup import WRITERS, Columns
from facecore.plot.text import printable

Rows: TypeAlias = Sequence[Mapping[str, Any]]


class Figures(str):
    """Numbers that are already written out, and stand right as numbers do."""


def say(text: str = "") -> None:
    click.echo(printable(text))


def print_rows(rows: Rows, style: str | None, formats: Mapping[str, str] | None = None) -> None:
    """`formats` holds the format specifications of a table's columns; CSV and JSON are exact."""
    if style == "json":
        print_json(rows)
    elif style == "csv":
        _print_csv(rows)
    else:
        print_table(rows, formats, style)


def print_json(value: Any) -> None:
    click.echo(json.dumps(_finite(value), indent=2, allow_nan=False))


def print_table(
    rows: Rows, formats: Mapping[str, str] | None = None, markup: str | None = None
) -> None:
    """Numbers stand right and text left. Columns with nothing in them are left out."""
    columns, to_right = [], []
    for name in _names(rows):
        values = [_finite(row.get(name)) for row in rows]
        if filled := [value for value in values if value is not None]:
            columns.append([name, *(_cell(value, (formats or {}).get(name)) for value in values)])
            to_right.append(all(isinstance(value, Real | Figures) for value in filled))
    write = WRITERS[markup] if markup else _plain
    for line in write(columns, to_right):
        click.echo(line)


def _plain(columns: Columns, to_right: Sequence[bool]) -> list[str]:
    padded = (
        _aligned(list(map(_encodable, cells)), side)
        for cells, side in zip(columns, to_right, strict=True)
    )
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def _print_csv(rows: Rows) -> None:
    writer = csv.DictWriter(sys.stdout, _names(rows), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _inert(value) for name, value in row.items()} for row in _finite(rows))
    sys.stdout.flush()  # while a closed pipe can still be handled


def _names(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _finite(value: Any) -> Any:
    """With None for each NaN and infinity."""
    if isinstance(value, Mapping):
        return {name: _finite(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def _inert(value: Any) -> Any:
    """A spreadsheet takes text that starts like a formula as text after an apostrophe."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _cell(value: Any, specification: str | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return format(value, specification or ".5g")
    return value if isinstance(value, Figures) else _encodable(printable(value))


def _encodable(text: str) -> str:
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"  # escapes take up room too
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _aligned(cells: list[str], to_right: bool) -> list[str]:
    widths = [sum(map(_width, cell)) for cell in cells]
    widest = max(widths)
    gaps = (" " * (widest - width) for width in widths)
    return [gap + cell if to_right else cell + gap for cell, gap in zip(cells, gaps, strict=True)]


def _width(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
