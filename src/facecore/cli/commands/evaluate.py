"""facecore evaluate"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import click

import facecore as fc
from facecore.cli.comparison import compare
from facecore.cli.figures import FigureFolder
from facecore.cli.loading import load_source, loader_options, summary
from facecore.cli.messages import describe, report_error
from facecore.cli.methods import METHODS, build_each, settings_option
from facecore.cli.models import load_recognizer, load_source_for
from facecore.cli.options import (
    FILE,
    figures_option,
    markup_options,
    parse_counts,
    refuse_beside,
    style_options,
)
from facecore.cli.output import print_rows, say
from facecore.cli.scores import SCORE_FORMATS, answer_rows, score_row
from facecore.cli.splitting import draws, make_cv, split_options, take_split_options


@click.command()
@click.argument("source")
@click.option(
    "-m",
    "--method",
    "methods",
    type=click.Choice([*METHODS, "all"]),
    multiple=True,
    default=["default"],
    help="The recipe. Repeat it to compare several.",
)
@click.option("--model", "model_path", type=FILE, metavar="MODEL", help="Test this saved model.")
@click.option(
    "--pairs", type=FILE, metavar="LIST", help="Verify these pairs, listed as in LFW's pairs.txt."
)
@settings_option
@split_options
@click.option(
    "--dimensions",
    type=parse_counts,
    metavar="K,K,...",
    help="With --train-per-person, measure each method with these numbers of axes.",
)
@loader_options
@click.option("--answers", is_flag=True, help="Print each probe's answer in place of the scores.")
@figures_option
@style_options
@markup_options
def evaluate(
    source: str,
    methods: tuple[str, ...],
    model_path: Path | None,
    pairs: Path | None,
    settings: tuple[tuple[str, str], ...],
    dimensions: tuple[int, ...] | None,
    answers: bool,
    figures: Path | None,
    style: str | None,
    **options: Any,
) -> int:
    """Measure methods, or a saved model, on a set of faces.

    The table gives the accuracy with its 95% interval, the equal error rate of verification, the
    share of known people that identify accepts and names correctly (open_set), and the share of
    strangers that it names. A saved model's strangers are the people whom it does not know.
    With --pairs it gives the accuracy of same-or-different, with its deviation over the folds.

    With --repeats, --dimensions or several --train-per-person, it is the table of a paper: each
    method's mean accuracy and its deviation for each N. --figures then draws accuracy by dimension.

    \b
    Examples:
      facecore evaluate people/ --method all --figures figures/
      facecore evaluate people/ -m eigenfaces --train-per-person 5
      facecore evaluate people/ -m all --train-per-person 2,3,5 --repeats 20 --latex
      facecore evaluate new/ --model people.npz
      facecore evaluate lfw/ --pairs pairs.txt --detect
    """
    splitting = take_split_options(options)
    if dimensions and (answers or not splitting["train_per_person"]):
        raise click.UsageError("--dimensions needs --train-per-person, and gives no --answers.")
    if model_path:
        reading = "size", "crop", "detect", "detector"
        refuse_beside("--model", "methods", "settings", *reading, *splitting)
    if pairs:
        selecting = "pattern", "exclude", "min_images", "skip_bad", "encoding"
        refuse_beside("--pairs", "answers", "dimensions", "figures", *selecting, *splitting)
        if model_path:
            recipes = {model_path.name: load_recognizer(model_path)}
        else:
            recipes = build_each(methods, settings)
            detect = options["detector"] or options["detect"]
            for each in recipes.values():
                each.set_params(size=options["size"], crop=options["crop"], detect=detect)
        rows = [_pairs_row(name, each, pairs, source) for name, each in recipes.items()]
        print_rows(rows, style, SCORE_FORMATS | {"deviation": SCORE_FORMATS["accuracy"]})
        return 0
    folder = FigureFolder(figures) if figures else None
    if model_path:
        model = load_recognizer(model_path)
        samples, labels, paths, heading = load_source_for(model, source, **options)
        tests = {model_path.name: partial(fc.evaluate, model, samples, labels)}
    else:
        models = build_each(methods, settings)
        faces = load_source(source, **options)
        paths, heading = faces.paths, summary(faces)
        counts, repeats = splitting["train_per_person"], splitting["repeats"]
        if counts and (dimensions or len(counts) > 1 or repeats) and not answers:
            drawing = draws(repeats, splitting["seed"])
            if style is None:
                say(heading)
            return compare(models, faces, counts, dimensions, style, folder, **drawing)
        cv = make_cv(faces, **splitting)
        tests = {name: partial(fc.evaluate, each, faces, cv=cv) for name, each in models.items()}

    results, rows = _run(tests)
    if not results:
        return 1
    if answers:
        rows = [row for name in results for row in answer_rows(name, results[name], paths)]
    elif style is None:
        say(heading)
    print_rows(rows, style, SCORE_FORMATS)
    if folder:
        folder.save_curves(results)
        for name, result in results.items():
            folder.save(f"confusion-{name}", fc.plot.confusion_matrix(result))
        folder.report()
    return int(len(results) < len(tests))


def _pairs_row(name: str, model: fc.Recognizer, pairs: Path, source: str) -> dict[str, Any]:
    start = perf_counter()
    result = fc.evaluate_pairs(model, pairs, source)
    return {
        "method": name,
        "accuracy": result.accuracy,
        "deviation": result.deviation,
        "eer": result.equal_error_rate,
        "pairs": len(result.same),
        "refused": result.refused,
        "seconds": perf_counter() - start,
    }


def _run(
    tests: Mapping[str, Callable[[], fc.Evaluation]],
) -> tuple[dict[str, fc.Evaluation], list[dict[str, Any]]]:
    """A method that cannot work on these faces is reported, and stops no other."""
    results, rows = {}, []
    for name, test in tests.items():
        start = perf_counter()
        try:
            results[name] = test()
        except ValueError as error:
            report_error(f"{name}: {describe(error)}")
        else:
            seconds = perf_counter() - start
            rows.append({"method": name, **score_row(results[name]), "seconds": seconds})
    return results, rows
