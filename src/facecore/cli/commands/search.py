"""facecore search"""

from pathlib import Path
from typing import Any

import click
import numpy as np

import facecore as fc
from facecore.cli.figures import FigureFolder
from facecore.cli.grids import parse_axis
from facecore.cli.loading import load_source, loader_options
from facecore.cli.messages import counted, describe, report, report_warning
from facecore.cli.methods import build, method_option, settings_option
from facecore.cli.models import check_destination
from facecore.cli.options import FILE, figures_option, style_options
from facecore.cli.output import print_json, print_rows, print_table, say
from facecore.cli.splitting import make_cv, split_options, take_split_options

_MOST_SHOWN = 20
_MOST_LINES = 6


@click.command()
@click.argument("source")
@click.option(
    "-g",
    "--grid",
    "axes",
    type=parse_axis,
    multiple=True,
    required=True,
    metavar="NAME=VALUES",
    help="A parameter and its values, as A,B,C or as a range LOW..HIGH. Repeatable.",
)
@click.option(
    "--draws",
    type=click.IntRange(1),
    metavar="N",
    help="Try N random settings. By default all, or 10 where there is a range.",
)
@method_option("svm")
@settings_option
@split_options
@loader_options
@click.option("-o", "--output", type=FILE, metavar="MODEL", help="Save the best model.")
@figures_option
@style_options
def search(
    source: str,
    axes: tuple[tuple[str, Any], ...],
    draws: int | None,
    method: str,
    settings: tuple[tuple[str, str], ...],
    output: Path | None,
    figures: Path | None,
    style: str | None,
    **options: Any,
) -> None:
    """Find the parameters that cross-validate best.

    A range of integers is drawn from evenly, and one of positive decimals on a log scale. The best
    score is optimistic, since the winner was chosen by it.

    \b
    Examples:
      facecore search people/ -g svc__kernel=rbf,sigmoid -g svc__C=1,10,100
      facecore search people/ -g svc__gamma=0.001..1 --draws 50 -o best.npz
      facecore search people/ -m eigenfaces -g pca__n_components=10,20,40,80
    """
    splitting = take_split_options(options)
    grid, model = dict(axes), build(method, settings)
    if len(grid) < len(axes):
        raise click.UsageError(
            "Give each parameter to --grid once, with commas between its values."
        )
    if output:
        check_destination(output)
    else:
        model.set_params(false_accept_rate=None)  # nobody will use the winner's threshold
    folder = FigureFolder(figures) if figures else None
    faces = load_source(source, **options)
    cv = make_cv(faces, **splitting)
    result = fc.search(model, grid, faces, cv=cv, n_iter=draws, random_state=splitting["seed"])
    if output:
        result.best_model.save(output)
    if errors := [each.error for each in result.candidates if each.error]:
        report_warning(
            f"{counted(len(errors), 'setting')} failed; the first: {describe(errors[0])}"
        )
    _print(result, style)
    if output:
        report(f"Saved the best model as {output}")
    if folder:
        for name in grid:
            folder.save(name, fc.plot.search_scores(result, name, _line_parameter(grid, name)))
        folder.report()


def _print(result: fc.Search, style: str | None) -> None:
    if style == "json":
        best = {"best_params": result.best_params, "best_score": result.best_score}
        print_json(best | {"candidates": result.table})
    elif style == "csv":
        print_rows(result.table, style)
    else:
        scored = [each for each in result.candidates if each.error is None]
        scored.sort(key=lambda each: -round(each.score, 12))
        rows = [
            {name: "None" if value is None else value for name, value in each.params.items()}
            | {"accuracy": each.score, "std": np.std(each.fold_scores), "seconds": each.seconds}
            for each in scored[:_MOST_SHOWN]
        ]
        print_table(rows, {"accuracy": ".2%", "std": ".2%", "seconds": ".3f"})
        if len(scored) > len(rows):
            say(f"... and {len(scored) - len(rows)} more, which --csv lists.")
        chosen = " ".join(f"--set {name}={value}" for name, value in result.best_params.items())
        say(f"Best: {result.best_score:.2%} with {chosen}")


def _line_parameter(grid: dict[str, Any], plotted: str) -> str | None:
    """Another parameter with few enough values for a line each."""
    sizes = {name: len(each) for name, each in grid.items() if isinstance(each, list)}
    few = [name for name in sizes if name != plotted and 1 < sizes[name] <= _MOST_LINES]
    return min(few, key=sizes.__getitem__, default=None)
