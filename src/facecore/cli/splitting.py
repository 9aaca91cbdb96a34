"""The options that divide a set into training and test images."""

from collections import Counter
from itertools import chain
from typing import Any

import click

import facecore as fc
from facecore.cli.options import is_given, parse_counts, refuse_beside, together
from facecore.evaluation.splits import MAX_REPEATS

_MOST_FOLDS = 10
_KINDS: dict[str, dict[str, Any]] = {
    "stratified": {},
    "shots": {"shuffle": False},
    "shuffled": {"stratify": False},
}

split_options = together(
    click.option(
        "--split",
        type=click.Choice([*_KINDS, "loo"]),
        default="stratified",
        help="Deal out each person's images at random, or in order (fold s tests shot s); "
        "shuffle everyone's together; or leave one out.",
    ),
    click.option(
        "--folds",
        type=click.IntRange(2),
        metavar="N",
        help=f"By default {_MOST_FOLDS}, or fewer if nobody has that many images.",
    ),
    click.option(
        "--train-per-person",
        type=parse_counts,
        multiple=True,
        callback=lambda _context, _option, lists: tuple(dict.fromkeys(chain(*lists))) or None,
        metavar="N",
        help="In place of folds, train on N images of each person and test on the rest: the first "
        "N, or with --seed or --repeats a random N. evaluate takes several, as 2,3,5.",
    ),
    click.option(
        "--repeats",
        type=click.IntRange(1, MAX_REPEATS),
        metavar="N",
        help="Draw this many random splits for --train-per-person.",
    ),
    click.option(
        "--seed", type=click.IntRange(0), default=0, metavar="N", help="For all random choices."
    ),
)


def take_split_options(options: dict[str, Any]) -> dict[str, Any]:
    """Move the values of `split_options` out of a command's keywords, for `make_cv`."""
    return {
        name: options.pop(name)
        for name in ("split", "folds", "train_per_person", "repeats", "seed")
    }


def draws(repeats: int | None, seed: int) -> dict[str, Any]:
    """For --train-per-person: `random_splits`'s keywords."""
    refuse_beside("--train-per-person", "split", "folds")
    return {"repeats": repeats or 1, "random_state": seed if repeats or is_given("seed") else None}


def make_cv(
    faces: fc.Faces,
    split: str,
    folds: int | None,
    train_per_person: tuple[int, ...] | None,
    repeats: int | None,
    seed: int,
) -> Any:
    """The `cv` that the values of `split_options` ask for."""
    if train_per_person is not None:
        if len(train_per_person) > 1:
            raise click.UsageError("Only evaluate's table takes several --train-per-person.")
        return fc.random_splits(faces.labels, *train_per_person, **draws(repeats, seed))
    if repeats:
        raise click.UsageError("--repeats needs --train-per-person.")
    if split == "loo":
        refuse_beside("--split loo", "folds")
        return split
    return make_folds(faces, split, folds, seed)


def make_folds(faces: fc.Faces, kind: str, count: int | None = None, seed: int = 0) -> Any:
    most = max(Counter(faces.labels.tolist()).values())
    count = count or max(2, min(_MOST_FOLDS, most))
    return fc.kfold(faces.labels, count, random_state=seed, **_KINDS[kind])
