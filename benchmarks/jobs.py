"""facecore alone on whole jobs, each at two sizes ten times apart, the slowest first.

Run `python -m benchmarks.jobs`, with a regular expression to choose among the jobs. It needs no
face data. A job is timed once, as a user would meet it.
"""

import io
import re
import subprocess
import sys
import warnings
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import scipy.linalg  # noqa: F401  (facecore would import it within its first call)
from PIL import Image

import facecore as fc
from benchmarks import workloads as data
from benchmarks.memory import first_call
from benchmarks.report import print_rows
from facecore.recognition.recipes import METHODS

SCHOOL = 4000
_FOLDER = TemporaryDirectory()


@cache
def _faces(count):
    """Images of 64 x 64, five a person."""
    faces = fc.make_faces(count // 5, 5, (64, 64))
    return faces.images, faces.labels


@cache
def _embeddings(count):
    return data.embeddings(count // 4, 4, 1000)


@cache
def _files(count):
    folder = Path(_FOLDER.name, str(count))
    for index, (image, label) in enumerate(zip(*_faces(count), strict=True)):
        (folder / str(label)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / str(label) / f"{index}.png")
    return folder


def _fit_faces(model):
    return lambda count: partial(model.fit, *_faces(count))


def _fit_embeddings(model):
    return lambda count: partial(model.fit, *_embeddings(count)[:2])


def _evaluate(method):
    return lambda count: partial(fc.evaluate, METHODS[method](), *_faces(count), cv=5)


def _evaluate_embeddings(count):
    return partial(fc.evaluate, fc.NearestTemplate(), *_embeddings(count)[:2], cv=4)


def _gallery(use):
    def job(count):
        X, y, probes = _embeddings(count)
        return partial(use, fc.NearestTemplate().fit(X, y), probes)

    return job


def _loading(count):
    path = Path(_FOLDER.name, "gallery.npz")
    fc.NearestTemplate().fit(*_embeddings(count)[:2]).save(path)
    return partial(fc.load, path)


@cache
def _svc(classes):
    X, y = data.classes(classes, 5, 64, 11)
    return fc.SVC(10), X, y


def _svc_job(method, probes):
    def job(classes):
        model, X, y = _svc(classes)
        if not hasattr(model, "classes_"):
            model.fit(X, y)
        return partial(getattr(model, method), X[:probes] + 0.5)

    return job


def _figures(count):
    images, labels = _faces(count)
    model = fc.fisherfaces(n_components=200).fit(images, labels)
    result, plot = fc.evaluate(fc.eigenfaces(50), images, labels, cv=2), fc.plot
    figures = [
        *(partial(draw, model) for draw in (plot.eigenfaces, plot.fisherfaces, plot.spectrum)),
        *(partial(draw, result) for draw in (plot.cmc, plot.roc, plot.det, plot.confusion_matrix)),
        partial(plot.reconstruction_error, model, images),
        partial(plot.fisher_axes, model, images, labels),
    ]
    return lambda: [draw().savefig(io.BytesIO()) for draw in figures]


def _command(line):
    def job(count):
        name, *options = line.split()
        command = [sys.executable, "-m", "facecore", name, _files(count), *options]
        return partial(subprocess.run, command, check=True, capture_output=True)

    return job


# Each makes its call at a size, which is given last.
JOBS = {
    **{
        f"`{model!r}.fit`, n faces": (_fit_faces(model), SCHOOL)
        for model in (
            *(fc.PCA(100), fc.PCA(), fc.KernelPCA(100), fc.TwoDPCA(8), fc.FLD(), fc.PLDA()),
            *(fc.LPP(), fc.CRC(n_components=300), fc.SVC()),
        )
    },
    **{
        f"`{model!r}.fit`, n embeddings": (_fit_embeddings(model), count)
        for model, count in (
            *((model, 1_000_000) for model in (fc.PCA(), fc.FLD(), fc.PLDA())),
            (fc.NearestTemplate(), 1_000_000),
            (fc.LPP(50), 100_000),
        )
    },
    "Gallery of n embeddings: `remove`": (_gallery(lambda model, _: model.remove(7)), 1_000_000),
    "Gallery of n embeddings: `add`": (_gallery(lambda model, X: model.add(X[:4])), 1_000_000),
    "Gallery of n embeddings: 100 neighbours of 1,000 probes": (
        _gallery(lambda model, X: model.kneighbors(X, 100)),
        1_000_000,
    ),
    "Gallery of n embeddings: `save`": (
        _gallery(lambda model, _: model.save(Path(_FOLDER.name, "gallery.npz"))),
        1_000_000,
    ),
    "Gallery of n embeddings: `load`": (_loading, 1_000_000),
    "SVC of n classes of 5: `fit`": (lambda n: partial(fc.SVC.fit, *_svc(n)), 4000),
    "SVC of n classes of 5: `predict` of one": (_svc_job("predict", 1), 4000),
    "SVC of n classes of 5: `predict` of 400": (_svc_job("predict", 400), 4000),
    "SVC of n classes of 5: `decision_function` of one": (_svc_job("decision_function", 1), 4000),
    **{
        f"`evaluate` {method}, n faces": (_evaluate(method), SCHOOL)
        for method in ("default", "eigenfaces", "fisherfaces", "svm", "lbph")
    },
    "`evaluate` a gallery of n embeddings": (_evaluate_embeddings, 40_000),
    "Nine figures of n faces": (_figures, SCHOOL),
    **{
        f"`facecore {line}`, n files": (_command(line), SCHOOL)
        for line in (
            "evaluate -m eigenfaces -m crc --train-per-person 2,3 --repeats 3",
            "search -m eigenfaces -g pca__n_components=20,50,100 --folds 5",
        )
    },
}


def main(pattern=""):
    warnings.simplefilter("ignore")
    rows = []
    for name, (make, size) in JOBS.items():
        if re.search(pattern, name):
            seconds, megabytes = zip(
                *(first_call(make(each))[1:] for each in (size // 10, size)), strict=True
            )
            is_apart = name.startswith("`facecore ")  # a command's memory is another process's
            cells = [name, f"{size:,}", *(f"{each:.2g}" for each in seconds)]
            rows.append((seconds[1], cells + ["" if is_apart else f"{mb:.0f}" for mb in megabytes]))
    header = ["Job", "n", "Seconds at n / 10", "At n", "MB at n / 10", "At n"]
    print_rows(header, [cells for _, cells in sorted(rows, reverse=True)])


if __name__ == "__main__":
    main(*sys.argv[1:])
