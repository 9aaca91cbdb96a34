"""facecore demo"""

from pathlib import Path
from time import perf_counter
from typing import Any

import click

import facecore as fc
from facecore.cli.demo import pictures
from facecore.cli.demo.comparison import compare_methods, list_answers
from facecore.cli.demo.study import run_study
from facecore.cli.demo.subspace import learn_subspace, split
from facecore.cli.demo.timing import duration, timed
from facecore.cli.figures import FigureFolder
from facecore.cli.loading import load_source, loader_options, summary
from facecore.cli.messages import counted
from facecore.cli.options import FOLDER, refuse_beside
from facecore.cli.output import say


@click.command()
@click.argument("source", required=False)
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    default="facecore-demo",
    metavar="FOLDER",
    help="Where to write the figures.",
)
@click.option("--answers", is_flag=True, help="List every probe's answer.")
@click.option("--export-eigenfaces", is_flag=True, help="Write every eigenface as a PNG.")
@click.option(
    "--rebuild",
    multiple=True,
    metavar="FACE",
    help="Write a reconstruction sheet for a training face (s1/3), a person (s1) or all.",
)
@loader_options
def demo(
    source: str | None,
    output: Path,
    answers: bool,
    export_eigenfaces: bool,
    rebuild: tuple[str, ...],
    **loading: Any,
) -> None:
    """Run every method and an SVM study, with figures.

    Without SOURCE the faces are generated, and no network is used. "orl" downloads the ORL set
    once, unless there is a folder of that name here. Any other SOURCE is read as by train.

    \b
    Examples:
      facecore demo
      facecore demo orl --answers --export-eigenfaces --rebuild s1/3
      facecore demo people/ --size 112x92
    """
    start = perf_counter()
    faces = _get_faces(source, loading)
    train, test = split(faces)
    rebuilt = pictures.choose_faces(train, rebuild)
    subspace = learn_subspace(train, test)
    outcomes = compare_methods(train, test) if test else {}
    if answers and test:
        list_answers(outcomes, test)
    findings = run_study(faces)
    say()
    say(f"All the computing took {duration(perf_counter() - start)}.")

    if export_eigenfaces:
        pictures.export_eigenfaces(output / "eigenfaces", subspace.pca)
        say(f"Wrote {counted(subspace.pca.n_components_, 'eigenface')} to {output / 'eigenfaces'}")
    start = perf_counter()
    try:
        folder = FigureFolder(output)
    except ImportError as error:
        say(f"No figures were drawn. {error}")
        return
    pictures.draw_subspace(folder, subspace)
    if outcomes:
        pictures.draw_comparison(folder, outcomes, subspace)
    pictures.draw_study(folder, findings)
    say(f"Drew {counted(folder.count, 'figure')} in {duration(perf_counter() - start)}: {output}")
    if rebuilt:
        sheets = FigureFolder(output / "reconstructions")
        pictures.draw_sheets(sheets, subspace, rebuilt)
        say(f"Wrote {counted(sheets.count, 'reconstruction sheet')} to {sheets.path}")


def _get_faces(source: str | None, loading: dict[str, Any]) -> fc.Faces:
    if source is None:
        refuse_beside("generated faces", *loading)
        faces, seconds = timed(fc.make_faces)
        say(f"Generated {summary(faces)}, in {duration(seconds)}.")
        say("These faces are drawn, not real. For real ones, run: facecore demo orl")
        return faces
    if source == "orl" and not Path(source).exists():
        refuse_beside("the download", *loading)
        faces, seconds = timed(fc.fetch_orl)
        say("The ORL Database of Faces is by AT&T Laboratories Cambridge.")
    else:
        faces, seconds = timed(load_source, source, **loading)
    say(f"Read {summary(faces)}, in {duration(seconds)}.")
    return faces
