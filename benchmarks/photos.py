"""Accuracy on ordinary photos. Run `python -m benchmarks.photos`.

FACECORE_DATA must hold lfw-158/ and caltech/. With dlib and face_recognition_models installed, the
same tests run on dlib's own pipeline, and on its network fed with `Face.image`.
"""

import warnings
from functools import cache

import click
import numpy as np

import facecore as fc
from benchmarks.operations.photos import Dlib, has_dlib
from benchmarks.report import print_rows
from benchmarks.workloads import data_folder
from facecore.data.detection import Finder
from facecore.data.pictures import as_pictures

# The set, how many people are enrolled and from how many photos each, and the number of draws.
GALLERIES = [
    ("lfw-158", 100, 5, 1),
    ("lfw-158", 5, 5, 40),
    ("lfw-158", 5, 2, 40),
    ("lfw-158", 5, 1, 40),
    ("caltech", 10, 3, 40),
    ("caltech", 5, 5, 40),
    ("caltech", 2, 3, 40),
    ("caltech", 2, 1, 40),
    ("caltech", 1, 1, 40),
]


@cache
def _photos(name):
    paths = sorted(data_folder(name).glob("*/*.jpg"))
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    return paths, labels, np.arange(len(labels)) - labels.searchsorted(labels)


class _Recipe:
    """Each photo's vector is computed once, as the frozen embedding makes possible."""

    def __init__(self, detector):
        self.finder = Finder.by(detector)

    def samples(self, paths):
        found = self.finder.in_each(as_pictures(paths), keep=lambda each: each.image)
        crops = self.finder.stacked([each[0] for each in found if each])
        return fc.pretrained_embedding().transform(crops), np.array(list(map(bool, found)))

    def model(self):
        return fc.Recognizer([_Embedded(), fc.NearestTemplate("cosine")])


class _Embedded(fc.FaceEmbedding):
    """The recipe's templates and threshold, on vectors that are embedded already."""

    _is_fixed = True

    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X


class _Network:
    def __init__(self, embed):
        self.embed = embed

    def samples(self, paths):
        vectors = list(map(self.embed, paths))
        has_face = np.array([each is not None for each in vectors])
        return np.array([each for each in vectors if each is not None]), has_face

    def model(self):
        return fc.Recognizer([fc.NearestTemplate()])


def _column(method):
    """A photo in which no face is found counts as wrong, and as a stranger who is not named."""
    samples = {name: method.samples(_photos(name)[0]) for name in ("lfw-158", "caltech")}

    def matches(name, enrolled):
        vectors, has_face = samples[name]
        model = method.model().fit(
            vectors[enrolled[has_face]], _photos(name)[1][enrolled & has_face]
        )
        named, nearest = np.full((2, len(has_face)), -1)
        found = model.identify(vectors)
        named[has_face] = [-1 if match.label is None else match.label for match in found]
        nearest[has_face] = [match.candidates[0].label for match in found]
        return named, nearest

    _, labels, shots = _photos("lfw-158")
    for count in (5, 1):
        yield f"{(matches('lfw-158', shots < count)[1] == labels)[shots >= 5].mean():.1%}"
    for name, people, count, draws in GALLERIES:
        (_, labels, shots), rng, rates = _photos(name), np.random.default_rng(0), []
        able = np.flatnonzero(np.bincount(labels) > count)
        for _ in range(draws):
            known = np.isin(labels, rng.choice(able, people, False) if draws > 1 else able[:people])
            enrolled = known & (shots < count)
            if samples[name][1][enrolled].any():
                named = matches(name, enrolled)[0]
                probes = known & (shots >= (5 if name == "lfw-158" else count))
                rates.append(((named[~known] >= 0).mean(), (named == labels)[probes].mean()))
        yield "{:.1%} / {:.0%}".format(*np.mean(rates, axis=0))


@click.command()
@click.option("--only", multiple=True, type=click.Choice(["yunet", "haar", "dlib", "bridge"]))
def main(only):
    warnings.simplefilter("ignore")
    methods = {"yunet": lambda: _Recipe("yunet"), "haar": lambda: _Recipe("haar")}
    if has_dlib():
        dlib = Dlib()
        methods["dlib"] = lambda: _Network(dlib.of_photo)
        methods["bridge"] = lambda: _Network(
            lambda path: next(map(dlib.of_face, fc.find_faces(path)), None)
        )
    names = [name for name in methods if name in only or not only]
    tests = [f"lfw-158, rank 1 from {count}" for count in (5, 1)]
    tests += [f"{name}, {people} x {count}" for name, people, count, _ in GALLERIES]
    columns = [list(_column(methods[name]())) for name in names]
    print_rows(["Strangers named / known named", *names], list(zip(tests, *columns, strict=True)))


if __name__ == "__main__":
    main()
