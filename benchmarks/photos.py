"""Accuracy on ordinary photos. Run `python -m benchmarks.photos`.

FACECORE_DATA must hold lfw-158/, caltech/ and groups/. With dlib and face_recognition_models
installed, the same tests run on dlib's own pipeline, and on its network fed with `Face.image`.
"""

import csv
import warnings
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

import facecore as fc
from benchmarks.operations.photos import Dlib, has_dlib
from benchmarks.report import print_rows
from benchmarks.workloads import data_folder
from facecore.data.detection import Finder
from facecore.data.pictures import as_pictures

# How many people are enrolled, and from how many photos each.
NEWS_GALLERIES = [(100, 5), (5, 5), (4, 5), (5, 2), (5, 1), (1, 5), (1, 1)]
CAMERA_GALLERIES = [(10, 3), (5, 5), (2, 3), (1, 5), (2, 1), (1, 1)]
_DRAWS = 40
_NOBODY = -1


class _Recipe:
    """Each photo's vector is computed once, as the frozen embedding makes possible."""

    def __init__(self, detector):
        self.finder = Finder.by(detector)

    def embed(self, paths):
        found = self.finder.in_each(as_pictures(paths), keep=lambda each: each.image)
        crops = self.finder.stacked([each[0] for each in found if each])
        vectors = iter(fc.pretrained_embedding().transform(crops))
        return [next(vectors) if each else None for each in found]

    def model(self):
        return fc.Recognizer([_Embedded(), fc.NearestTemplate("cosine")])


class _Embedded(fc.FaceEmbedding):
    """The recipe's templates and threshold, on vectors that are embedded already."""

    _is_fixed = True

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


class _Network(NamedTuple):
    of_photo: object

    def embed(self, paths):
        return list(map(self.of_photo, paths))

    def model(self):
        return fc.Recognizer([fc.NearestTemplate()])


class _Trial:
    """A method on a folder. A photo in which no face is found is wrong, and is named nobody."""

    def __init__(self, method, folder):
        paths = _photos_in(folder)
        self.labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
        self.shots = np.arange(len(paths)) - self.labels.searchsorted(self.labels)
        vectors = method.embed(paths)
        self.has_face = np.array([each is not None for each in vectors])
        self.vectors = np.array([each for each in vectors if each is not None])
        self.model = method.model()

    def answers(self, enrolled):
        """For each photo, whom `identify` names and who is nearest."""
        self.model.fit(self.vectors[enrolled[self.has_face]], self.labels[enrolled & self.has_face])
        matches = self.model.identify(self.vectors)
        named, nearest = np.full((2, len(self.labels)), _NOBODY)
        named[self.has_face] = [_NOBODY if each.label is None else each.label for each in matches]
        nearest[self.has_face] = [each.candidates[0].label for each in matches]
        return named, nearest

    def rank_one(self, count):
        is_right = self.answers(self.shots < count)[1] == self.labels
        return f"{is_right[self.shots >= 5].mean():.1%}"

    def open_set(self, people, count, *, is_news):
        """News photos enrol from the first five and probe with the last; others are shuffled."""
        rng, rates = np.random.default_rng(0), []
        able = np.flatnonzero(np.bincount(self.labels) > count)
        for _ in range(1 if people == 100 else _DRAWS):
            chosen = able[:people] if people == 100 else rng.choice(able, people, replace=False)
            shuffled = self.shots[np.lexsort([rng.random(len(self.labels)), self.labels]).argsort()]
            known, shots = np.isin(self.labels, chosen), self.shots if is_news else shuffled
            enrolled, probes = known & (shots < count), known & (shots >= (5 if is_news else count))
            if self.has_face[enrolled].any():
                named = self.answers(enrolled)[0]
                strangers = (named != _NOBODY)[~known].mean()
                rates.append((strangers, (named == self.labels)[probes].mean()))
        return "{:.1%} / {:.0%}".format(*np.mean(rates, axis=0))


def _photos_in(folder):
    return sorted(path for path in folder.glob("*/*") if path.suffix in (".jpg", ".png", ".pgm"))


def _naming(method, cameras):
    news = _Trial(method, data_folder("lfw-158"))
    for count in (5, 1):
        yield f"lfw-158, rank 1 from {count}", news.rank_one(count)
    for people, count in NEWS_GALLERIES:
        yield f"lfw-158, {people} x {count}", news.open_set(people, count, is_news=True)
    for folder in cameras:
        trial = _Trial(method, folder)
        for people, count in CAMERA_GALLERIES:
            yield f"{folder.name}, {people} x {count}", trial.open_set(people, count, is_news=False)


def _finding(detector):
    faces = fc.load_faces(data_folder("lfw-158"), detect=detector, on_error="skip")
    usable = len(faces) / len(_photos_in(data_folder("lfw-158")))
    yield "lfw-158, usable for training", f"{usable:.1%}"
    boxes = Finder.by(detector).in_each(as_pictures(faces.paths), keep=lambda each: each.face.box)
    central = np.mean([_holds(box, 125, 125) for (box,) in boxes])
    yield "Of those, the labelled face", f"{central:.1%}"

    folder = data_folder("groups")
    with (folder / "boxes.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    found = {path.name: fc.find_faces(path, detector=detector) for path in folder.glob("*.jpg")}
    count = 0
    for row in rows:
        top, left, height, width = (int(row[name]) for name in ("top", "left", "height", "width"))
        count += any(_holds(f.box, top + height / 2, left + width / 2) for f in found[row["file"]])
    yield f"groups, of {len(rows)} faces", count
    yield "groups, other boxes", sum(map(len, found.values())) - count


def _holds(box, y, x):
    top, left, height, width = box
    return top <= y < top + height and left <= x < left + width


def _print_columns(title, columns):
    tests = next(iter(columns.values()))
    rows = [[test, *(str(column[test]) for column in columns.values())] for test in tests]
    print_rows([title, *columns], rows)


@click.command()
@click.option("--only", multiple=True, type=click.Choice(["yunet", "haar", "dlib", "bridge"]))
@click.option(
    "--camera",
    "cameras",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A further set from one camera, with a folder for each of eleven people or more.",
)
def main(only, cameras):
    warnings.simplefilter("ignore")
    methods = {"yunet": _Recipe("yunet"), "haar": _Recipe("haar")}
    if has_dlib():
        dlib = Dlib()
        methods["dlib"] = _Network(dlib.of_photo)
        methods["bridge"] = _Network(
            lambda path: next(map(dlib.of_face, fc.find_faces(path)), None)
        )
    names = [name for name in methods if name in only or not only]
    cameras = [data_folder("caltech"), *cameras]
    columns = {name: dict(_naming(methods[name], cameras)) for name in names}
    _print_columns("Strangers named / known named", columns)
    if detectors := [name for name in names if isinstance(methods[name], _Recipe)]:
        print()
        _print_columns("Finding faces", {name: dict(_finding(name)) for name in detectors})


if __name__ == "__main__":
    main()
