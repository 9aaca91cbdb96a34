"""Reading labelled faces, and the options for it."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any

import click

import facecore as fc
from facecore.cli.messages import counted, describe, report, report_warning
from facecore.cli.options import detector_option, integers_option, together
from facecore.data import Skipped

# The loader's reasons for passing over things that nobody took for a face.
_CLUTTER = ("other_file", "hidden", "empty_folder")
# Those that follow from an option, and may hold for thousands of files.
_REQUESTED = ("excluded", "too_few_images")
_MOST_NAMED = 10

selection_options = together(
    click.option("--pattern", metavar="REGEX", help="Its first group finds the person in a name."),
    click.option("--exclude", multiple=True, metavar="WILDCARD", help="Leave these files out too."),
    click.option(
        "--min-images",
        type=click.IntRange(1),
        default=1,
        metavar="N",
        help="Leave out people with fewer images.",
    ),
    click.option("--skip-bad", is_flag=True, help="Name unusable files and go on without them."),
    click.option(
        "--encoding", metavar="NAME", help="Of a list, or of the names in a zip, such as cp1252."
    ),
)

loader_options = together(
    integers_option("--size", "HEIGHTxWIDTH", "x", "Resize the images, such as to 112x92."),
    integers_option(
        "--crop",
        "TOP,LEFT,HEIGHT,WIDTH",
        ",",
        "Keep this part of each image, before anything else.",
    ),
    click.option("--detect", is_flag=True, help="The images are photos: find the face in each."),
    detector_option,
    selection_options,
)


def load_source(
    source: str,
    *,
    exclude: Iterable[str],
    skip_bad: bool,
    detector: str | None = None,
    **options: Any,
) -> fc.Faces:
    """`load_faces` with the values of `loader_options`, naming the images that it left out."""
    if detector:
        options["detect"] = detector
    faces = fc.load_faces(
        source,
        exclude=(*fc.DEFAULT_EXCLUDE, *exclude),
        on_error="skip" if skip_bad else "raise",
        **options,
    )
    requested = []
    for path, reason in without_clutter(faces.skipped):
        if reason.kind in _REQUESTED:
            requested.append(f"{path} ({describe(reason)})")
        else:
            report_warning(f"Skipped {path}: {describe(reason)}")
    if requested:
        report(f"Left out {counted(len(requested), 'file')}, such as {requested[0]}.")
    return faces


def without_clutter(skipped: Iterable[Skipped]) -> list[Skipped]:
    return [each for each in skipped if each.kind not in _CLUTTER]


def headcount(images: int, people: int) -> str:
    return f"{counted(images, 'image')} of {counted(people, 'person', 'people')}"


def roll_call(labels: Iterable[Any]) -> str:
    """The first people and their numbers of images, so that a misread layout is seen at once."""
    counts = Counter(labels)
    named = [f"{label} ({count})" for label, count in islice(counts.items(), _MOST_NAMED)]
    others = len(counts) - len(named)
    return f"Found {', '.join(named)}{f' and {others} more' if others else ''}."


def summary(faces: fc.Faces) -> str:
    return (
        f"{headcount(len(faces), len(faces.people))}, {faces.size[0]} high x {faces.size[1]} wide"
    )
