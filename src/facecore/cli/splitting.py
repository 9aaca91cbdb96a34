"""The options that divide a set into training and test images."""

from collections import Counter
from dataclasses import replace
from typing import Any

import click
import numpy as np

import facecore as fc
from facecore.cli.options import refuse_beside, together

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
        type=click.IntRange(1),
        metavar="N",
        help="In place of folds, train on each person's first N images and test on the rest.",
    ),
    click.option(
        "--seed", type=click.IntRange(0), default=0, metavar="N", help="For all random choices."
    ),
)


def take_split_options(options: dict[str, Any]) -> dict[str, Any]:
    """Move the values of `split_options` out of a command's keywords, for `make_cv`."""
    return {name: options.pop(name) for name in ("split", "folds", "train_per_person", "seed")}


def make_cv(
    faces: fc.Faces, split: str, folds: int | None, train_per_person: int | None, seed: int
) -> Any:
    """The `cv` that the values of `split_options` ask for."""
    if train_per_person is not None:
        refuse_beside("--train-per-person", "split", "folds")
        # A split keeps paths but not positions, and a list may name a path twice.
        numbered = replace(faces, paths=list(map(str, range(len(faces)))))
        return [tuple(np.array(part.paths, int) for part in numbered.split(train_per_person))]
    if split == "loo":
        refuse_beside("--split loo", "folds")
        return split
    return make_folds(faces, split, folds, seed)


def make_folds(faces: fc.Faces, kind: str, count: int | None = None, seed: int = 0) -> Any:
    most = max(Counter(faces.labels.tolist()).values())
    count = count or max(2, min(_MOST_FOLDS, most))
    return fc.kfold(faces.labels, count, random_state=seed, **_KINDS[kind])
