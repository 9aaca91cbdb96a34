"""OpenCV's `path;label` lists, and the forms that spreadsheets give them."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from facecore.core.errors import InputError, Option
from facecore.data.decoding import check_file_size, has_image_suffix, read_file
from facecore.data.faces import Skipped
from facecore.data.pictures import Picture
from facecore.data.sources.catalog import Catalog, Exclusions
from facecore.data.sources.columns import choose_label_column
from facecore.data.sources.names import check_spellings, normalize_name

_DELIMITERS = ";\t,| "
_SAMPLE_ROWS = 50
# Without leading zeros: "007" is a name. Data frames write whole numbers as "7.0".
_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,18})(?:\.00?)?")
# What spreadsheets make of numbers: a missing value, an error, an exponent, grouped digits.
_SPOILED_NUMBER = re.compile(
    r"nan|-?inf|n/?a|null|none|#\S+|[\d.,]+e[+-]\d+|\d{1,3}([,. ]\d{3})+", re.IGNORECASE
)


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_listing(path: Path, excluded: Exclusions, encoding: str | None) -> Catalog:
    check_file_size(path.stat().st_size)
    try:
        text = path.read_text(encoding=encoding or "utf-8").removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError
        records = _parse(text, path.parent)
    except UnicodeError as error:
        raise InputError(
            "encoding",
            f"It is not {encoding or 'UTF-8'} text. Save the list as 'CSV UTF-8', or say what it "
            "is, such as ",
            Option("encoding", "cp1252"),
            " or ",
            Option("encoding", "utf-16"),
            ".",
        ) from error
    except csv.Error as error:
        raise _bad_list(f"It is no path;label list ({error}).") from error
    pictures, labels, skipped = [], [], []
    for name, label in records:
        file = _locate(name, path.parent)
        if reason := excluded(re.split(r"[/\\]", name)):
            skipped.append(Skipped(file, reason))
        else:
            pictures.append(Picture(file, partial(_read_listed, file, name, path)))
            labels.append(label)
    return Catalog(str(path), pictures, _as_integers(labels) or labels, skipped)


def _read_listed(file: str, name: str, listing: Path) -> bytes:
    """A list from another machine names that machine's folders; say which part to delete."""
    try:
        return read_file(file)
    except FileNotFoundError as error:
        starts = (separator.end() for separator in re.finditer(r"[/\\]+", name))
        if start := next((i for i in starts if _is_file(name[i:], listing.parent)), None):
            advice = (
                f"Not found, but {name[start:]} lies beside the list. Paths start at the list's "
                f"folder, so remove '{name[:start]}' from the start of each path in {listing}"
            )
        else:
            advice = f"Not found. Correct {name} in {listing}, where paths start at its folder"
        raise FileNotFoundError(error.errno, advice) from error


def _bad_list(problem: str) -> InputError:
    return InputError("bad_list", problem)


def _parse(text: str, folder: Path) -> list[tuple[str, str]]:
    delimiter, path_column = _find_paths(text, folder)
    rows = list(_split(text, delimiter))
    # Titles and headings are the rows above the first that could be a record.
    start = next(i for i, row in enumerate(rows) if _is_record(row, path_column, folder))
    heading, records = rows[start - 1] if start else None, rows[start:]
    label_column = _find_labels(heading, records, path_column)
    for row in records:
        if not (row.cell(path_column) and row.cell(label_column)):
            raise _bad_list(f"Line {row.line}, {row.cells}, needs both a path and a label.")
        if any("\n" in cell for cell in row.cells):
            raise _bad_list(f"A quoted value runs on to line {row.line}; keep it on one line.")
    labels = [_clean_label(row.cell(label_column)) for row in records]
    _check_numbers(labels, records)
    check_spellings(dict.fromkeys(labels))
    return [(row.cell(path_column), label) for row, label in zip(records, labels, strict=True)]


def _clean_label(text: str) -> str:
    if text.isdecimal():  # East Asian keyboards type full-width digits
        return unicodedata.normalize("NFKC", text)
    return normalize_name(" ".join(text.split()))


def _check_numbers(labels: list[str], records: list[_Row]) -> None:
    """One such label would turn all the numbers into names, and be taken for a person."""
    others = [label for label in labels if not _INTEGER.fullmatch(label)]
    if others and all(map(_SPOILED_NUMBER.fullmatch, others)):
        line = records[labels.index(others[0])].line
        raise _bad_list(f"Line {line} has the label {others[0]!r}; write plain digits or a name.")


def _split(text: str, delimiter: str) -> Iterator[_Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        cells = [cell.strip() for cell in cells]
        is_comment = cells and re.match(r"#($|[ #])", cells[0])
        if any(cells) and not is_comment:
            yield _Row(reader.line_num, cells)


def _find_paths(text: str, folder: Path) -> tuple[str, int]:
    """The delimiter and column that give most files. Names may hold the other delimiters."""
    scores: dict[tuple[str, int], int] = {}
    for delimiter in _DELIMITERS:
        for row in islice(_split(text, delimiter), _SAMPLE_ROWS):
            for column, cell in enumerate(row.cells if len(row.cells) > 1 else ()):
                score = 2 * _is_file(cell, folder) + has_image_suffix(cell)
                scores[delimiter, column] = scores.get((delimiter, column), 0) + score
    if not any(scores.values()):
        raise _bad_list(
            "No line names an image and a person, as 'anna/1.jpg;Anna' does. "
            "Relative paths start at the list's folder."
        )
    return max(scores, key=scores.__getitem__)


def _find_labels(heading: _Row | None, records: list[_Row], path_column: int) -> int:
    filled = {column for row in records for column, cell in enumerate(row.cells) if cell}
    columns = sorted(filled - {path_column})
    if heading and columns and max(columns[-1], path_column) < len(heading.cells):
        titles = {column: heading.cell(column) for column in columns}
        cells = {column: [row.cell(column) for row in records] for column in columns}
        if (chosen := choose_label_column(titles, cells)) is not None:
            return chosen
    if len(columns) <= 1:
        return columns[0] if columns else path_column + 1
    widest = max(records, key=lambda row: sum(map(bool, row.cells)))
    raise InputError(
        "ambiguous_labels",
        f"Line {widest.line}, {widest.cells}, has more than a path and a label. Quote values "
        "that hold the delimiter, or add a header that calls one column 'label'.",
    )


def _is_record(row: _Row, path_column: int, folder: Path) -> bool:
    """Generous, so that a missing first file is reported and not taken for a heading."""
    name = row.cell(path_column)
    return (
        any(map(has_image_suffix, row.cells))
        or _is_file(name, folder)
        or (sum(map(bool, row.cells)) > 1 and re.search(r"[/\\.]\w", name) is not None)
    )


def _locate(name: str, folder: Path) -> str:
    """A list made on macOS spells accents otherwise than the same files copied elsewhere."""
    name = name.replace("\\", "/")
    as_written, normal = str(folder / name), str(folder / normalize_name(name))
    return as_written if as_written == normal or os.path.lexists(as_written) else normal


def _is_file(name: str, folder: Path) -> bool:
    return os.path.isfile(_locate(name, folder))  # noqa: PTH113 (Path raises on overlong names)


def _as_integers(labels: list[str]) -> list[int] | None:
    numbers = [int(match[1]) for match in map(_INTEGER.fullmatch, labels) if match]
    whole = len(numbers) == len(labels) and all(abs(number) < 2**63 for number in numbers)
    return numbers if whole else None
