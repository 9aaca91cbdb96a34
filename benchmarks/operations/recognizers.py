"""Whole recognizers against `cv2.face`: training, naming, enrolling, and their files."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

import facecore as fc
from benchmarks.case import Operation, close, mostly_equal

_FOLDER = TemporaryDirectory()
_OURS, _THEIRS, _PROBE = (str(Path(_FOLDER.name, name)) for name in ("m.npz", "m.yml", "p.pgm"))
_COMPONENTS = 71


class _Facecore:
    def __init__(self, method):
        self.model = fc.eigenfaces(_COMPONENTS) if method == "eigenfaces" else getattr(fc, method)()

    def train(self, images, labels):
        self.model.fit(images, labels)

    def name(self, image):
        return self.model.predict(image)[0]

    def enroll(self, images, labels):
        self.model.enroll(images, labels)

    def save(self):
        self.model.save(_OURS)

    def load(self):
        self.model = fc.load(_OURS)

    command = (str(Path(sys.executable).with_name("facecore")), "identify", _OURS, _PROBE)


class _OpenCV:
    def __init__(self, method):
        import cv2

        self.make = {
            "eigenfaces": lambda: cv2.face.EigenFaceRecognizer_create(_COMPONENTS),
            "fisherfaces": cv2.face.FisherFaceRecognizer_create,
            "lbph": cv2.face.LBPHFaceRecognizer_create,
        }[method]
        self.model = self.make()

    def train(self, images, labels):
        self.model.train(list(images), labels)

    def name(self, image):
        return self.model.predict(image)[0]

    def enroll(self, images, labels):
        self.model.update(list(images), labels)

    def save(self):
        self.model.write(_THEIRS)

    def load(self):
        self.model = self.make()
        self.model.read(_THEIRS)

    command = (
        sys.executable,
        "-c",
        "import sys, cv2; model = cv2.face.EigenFaceRecognizer_create(); model.read(sys.argv[1]); "
        "print(model.predict(cv2.imread(sys.argv[2], 0)))",
        _THEIRS,
        _PROBE,
    )


def _operation(action, needs_file=False):
    def of(library):
        def contender(method, images, labels, probes):
            model = library(method)
            model.train(images, labels)
            if needs_file:
                model.save()
                Image.fromarray(probes[0]).save(_PROBE)
            return (
                lambda: action(model, images, labels, probes),
                lambda _: [model.name(probe) for probe in probes[:100]],
            )

        return contender

    # Our Fisherfaces and LBPH are the more accurate variants, so some answers differ.
    return Operation({"facecore": of(_Facecore), "OpenCV": of(_OpenCV)}, mostly_equal(0.75))


TRAIN = _operation(lambda model, images, labels, _: model.train(images, labels))
NAME_ONE = _operation(lambda model, _, __, probes: model.name(probes[0]))
ENROLL = _operation(lambda model, images, labels, _: model.enroll(images[:5], labels[:5]))
SAVE = _operation(lambda model, *_: model.save())
LOAD = _operation(lambda model, *_: model.load(), needs_file=True)
COMMAND = _operation(
    lambda model, *_: subprocess.run(model.command, check=True, capture_output=True),
    needs_file=True,
)


def _default_fit(images, labels):
    def fit():
        return fc.Recognizer().fit(images, labels).identify(images[0])[0].label

    return fit, np.atleast_1d


def _lbph_train(images, labels):
    return lambda: _trained_lbph(images, labels), lambda model: [model.name(images[0])]


DEFAULT_FIT = Operation({"facecore": _default_fit, "OpenCV": _lbph_train}, mostly_equal(1))


def _top_people(templates, labels, probes):
    model = fc.Recognizer([fc.NearestTemplate("euclidean")]).fit(templates, labels)
    return (
        lambda: model.identify(probes, top=3),
        lambda matches: [[each.label for each in match.candidates] for match in matches],
    )


def _top_people_by_faiss(templates, labels, probes):
    import faiss

    index = faiss.IndexFlatL2(templates.shape[1])
    index.add(templates)
    return (
        lambda: index.search(probes, 12)[1],
        lambda found: [list(dict.fromkeys(labels[row]))[:3] for row in found],
    )


TOP_PEOPLE = Operation({"facecore": _top_people, "FAISS": _top_people_by_faiss}, mostly_equal(0.99))


def _trained_lbph(images, labels):
    theirs = _OpenCV("lbph")
    theirs.train(images, labels)
    return theirs


def _imported_one(images, labels, probes):
    _trained_lbph(images, labels).save()
    model = fc.from_opencv(_THEIRS)
    model.identify(probes[0])  # the first answer also finds the threshold
    return lambda: model.identify(probes[0]), lambda matches: matches[0].distance


def _opencv_one(images, labels, probes):
    model = _trained_lbph(images, labels).model
    return lambda: model.predict(probes[0]), lambda answer: answer[1]


IMPORTED_ONE = Operation({"facecore": _imported_one, "OpenCV": _opencv_one}, close(1e-6))


def _read_with(read):
    def contender(folder):
        def load():
            return np.array([read(str(path)) for path in sorted(folder.glob("*/*.p[gn][mg]"))])

        return load, _brightnesses

    return contender


def _imread(path):
    import cv2

    return cv2.imread(path, cv2.IMREAD_GRAYSCALE)


def _brightnesses(images):
    return np.sort(images.sum(axis=(1, 2)))


READ_FOLDER = Operation(
    {
        "facecore": lambda folder: (lambda: fc.load_faces(folder).images, _brightnesses),
        "Pillow": _read_with(lambda path: np.asarray(Image.open(path).convert("L"))),
        "OpenCV": _read_with(_imread),
    },
    mostly_equal(1),
)
