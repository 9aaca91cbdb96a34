"""What goes to standard error, one line at a time."""

import click

from facecore.core.errors import InPython, Option, Reason
from facecore.plot.text import printable

# What the library raises for bad values, wrong types, missing files and missing extras.
USER_ERRORS = (ValueError, TypeError, OSError, ImportError, MemoryError)


def describe(problem: BaseException | str) -> str:
    """An error or a warning from the library, in the command line's terms."""
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}."
    return _worded(str(problem)) or type(problem).__name__


def _worded(part: str | Option) -> str:
    if isinstance(part, Reason):
        return "".join(map(_worded, part.parts))
    if isinstance(part, Option):
        return _as_typed(part)
    return "" if isinstance(part, InPython) else part


def _as_typed(option: Option) -> str:
    flag, value = f"--{option.name.replace('_', '-')}", option.value
    if value is None or value is True:
        return flag
    if isinstance(value, tuple):
        value = ("x" if option.name == "size" else ",").join(map(str, value))
    # Double quotes are the only kind that both POSIX shells and Windows' take.
    is_plain = str(value).replace(",", "").replace("-", "").replace(".", "").isalnum()
    return f"{flag} {value}" if is_plain else f'{flag} "{value}"'


def report(text: str) -> None:
    click.echo(printable(text), err=True)


def report_warning(text: str) -> None:
    report(f"Warning: {text}")


def report_error(text: str) -> None:
    report(f"Error: {text}")


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"
