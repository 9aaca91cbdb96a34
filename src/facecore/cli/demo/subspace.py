"""The first part: a training set, its principal components, and how well they rebuild faces."""

from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath
from statistics import median_high

import facecore as fc
from facecore.cli.demo.timing import duration, timed
from facecore.cli.messages import counted
from facecore.cli.output import print_table, say
from facecore.data.decoding import without_image_suffix
from facecore.plot.rebuilding import errors_by_count

_MOST_TRAINING_SHOTS = 5
_COUNTS = (10, 20, 40, 70, 100, 150)
_SHARE = 0.9


@dataclass(frozen=True)
class Subspace:
    pca: fc.PCA  # with every axis
    sets: dict[str, fc.Faces]  # "training" and, if there are enough images, "test"
    example: fc.Faces  # one training face


def split(faces: fc.Faces) -> tuple[fc.Faces, fc.Faces | None]:
    """Each person's first five images and the rest, or about half where people have few."""
    shots = [count for count in Counter(faces.labels.tolist()).values() if count > 1]
    if not shots or len(faces) < 3:
        say("There are too few images to spare any for testing, so all are for training.")
        return faces, None
    count = min(_MOST_TRAINING_SHOTS, (median_high(shots) + 1) // 2)
    train, test = faces.split(count)
    say(f"Training on each person's first {count} ({len(train)} images), testing on {len(test)}.")
    return train, test


def learn_subspace(train: fc.Faces, test: fc.Faces | None) -> Subspace:
    pca, seconds = timed(fc.PCA().fit, train.images)
    say()
    say(f"PCA found {counted(pca.n_components_, 'component')} in {duration(seconds)}.")
    say(f"Components for {_SHARE:.0%} of the variance: {pca.count_for(_SHARE)}.")
    example = train[min(2, len(train) - 1)]
    sets = {"training": train} | ({"test": test} if test else {})
    subspace = Subspace(pca, sets, example)
    rows, seconds = timed(_error_rows, subspace)
    say()
    say(f"Reconstruction error, the norm of the residual ({duration(seconds)}):")
    print_table(rows, dict.fromkeys(rows[0], ".2f"))
    return subspace


def short_name(path: str) -> str:
    """s1/3 for people/s1/3.pgm."""
    file = PurePath(path)
    return PurePath(file.parent.name, without_image_suffix(file.name)).as_posix()


def _error_rows(subspace: Subspace) -> list[dict[str, float]]:
    pca, example = subspace.pca, subspace.example
    columns = {f"face {short_name(example.paths[0])}": example}
    columns |= {f"{name} mean": faces for name, faces in subspace.sets.items()}
    counts = [count for count in _COUNTS if count < pca.n_components_] + [pca.n_components_]
    errors = {
        name: errors_by_count(pca, each.images).mean(axis=0) for name, each in columns.items()
    }
    return [
        {"components": count} | {name: float(each[count]) for name, each in errors.items()}
        for count in counts
    ]
