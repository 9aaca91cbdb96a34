"""What goes to standard error, one line at a time."""

import re

import click

from facecore.plot.text import printable

# What the library raises for bad values, wrong types, missing files and missing extras.
USER_ERRORS = (ValueError, TypeError, OSError, ImportError, MemoryError)

# The library's advice names Python arguments; these are the same things on the command line.
_AS_OPTIONS = {
    r"\bsize=\(height, width\)": "--size HEIGHTxWIDTH",
    r"\bsize=\((\d+), (\d+)\)": r"--size \1x\2",
    r"\b(pattern|exclude)=(?=[ .]|$)": r"--\1",
    r"\b(pattern|exclude)=(?=['\"])": r"--\1 ",
    r"\bcrop=\((\d+), (\d+), (\d+), (\d+)\)": r"--crop \1,\2,\3,\4",
    r"\bmin_images=": "--min-images ",
    r"\btrain_per_person=": "--train-per-person ",
    r"\bset threshold\b": "pass --threshold",
    r"Eigenfaces \(fc\S+ and fc\.Recognizer\(\)": "The methods eigenfaces and default",
    r", or use read_images": "",
    r", or pass cv": ", or leave out --model",
    r" Faces\.duplicates lists all such groups \((\d+)\)": r" Groups of identical images: \1",
}


def describe(problem: BaseException | str) -> str:
    """An error or a warning from the library, in the command line's terms."""
    text = str(problem) or type(problem).__name__
    if isinstance(problem, OSError) and problem.filename:
        text = f"{problem.filename}: {problem.strerror}."
    for python, option in _AS_OPTIONS.items():
        text = re.sub(python, option, text)
    return text


def report(text: str) -> None:
    click.echo(printable(text), err=True)


def report_warning(text: str) -> None:
    report(f"Warning: {text}")


def report_error(text: str) -> None:
    report(f"Error: {text}")


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"
