"""From a photo's file to a name, beside OpenCV's Haar and LBPH, and dlib's network."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

import facecore as fc
from benchmarks.case import Operation, as_is, mostly_equal


def has_dlib():
    return bool(find_spec("dlib") and find_spec("face_recognition_models"))


class Dlib:
    """dlib's usual three steps. Its weights come from the face_recognition_models package."""

    def __init__(self):
        import dlib

        folder = Path(find_spec("face_recognition_models").origin).with_name("models")
        self.detector = dlib.get_frontal_face_detector()
        self.landmarks = dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat"))
        self.network = dlib.face_recognition_model_v1(
            str(folder / "dlib_face_recognition_resnet_model_v1.dat")
        )

    def of_photo(self, path):
        """The embedding of the most central face, or None."""
        photo = np.asarray(Image.open(path).convert("RGB"))
        middle = complex(*photo.shape[1::-1]) / 2
        boxes = self.detector(photo) or self.detector(photo, 1)
        if not boxes:
            return None
        box = min(boxes, key=lambda box: abs(complex(box.center().x, box.center().y) - middle))
        return np.array(self.network.compute_face_descriptor(photo, self.landmarks(photo, box)))

    def of_face(self, face):
        """The embedding of a `Face.image`, framed as this network expects: closer and lower."""
        chip = np.asarray(Image.fromarray(face.image).crop((6, 20, 106, 120)).resize((150, 150)))
        return np.array(self.network.compute_face_descriptor(chip))


def _facecore(gallery, labels, probes):
    model = fc.Recognizer(detect="yunet")
    model.fit([fc.find_faces(path)[0].image for path in gallery], labels)
    return lambda: [model.identify(path)[0].candidates[0].label for path in probes], as_is


def _opencv(gallery, labels, probes):
    import cv2

    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")

    def face_in(path):
        photo = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
        boxes = cascade.detectMultiScale(photo, 1.1, 5, minSize=(30, 30))
        left, top, side, _ = max(boxes, key=lambda box: box[2], default=(0, 0, len(photo), 0))
        return cv2.resize(photo[top : top + side, left : left + side], (100, 100))

    model = cv2.face.LBPHFaceRecognizer_create()
    model.train(list(map(face_in, gallery)), labels)
    return lambda: [model.predict(face_in(path))[0] for path in probes], as_is


def _dlib(gallery, labels, probes):
    if not has_dlib():
        return None
    dlib = Dlib()

    def embed(path):
        vector = dlib.of_photo(path)
        return np.zeros(128) if vector is None else vector

    known = np.array(list(map(embed, gallery)))
    return lambda: [
        labels[np.linalg.norm(known - embed(path), axis=1).argmin()] for path in probes
    ], as_is


# LBPH names under half of such photos rightly, so little agreement can be asked for.
PHOTO_TO_NAME = Operation(
    {"facecore": _facecore, "OpenCV": _opencv, "dlib": _dlib}, mostly_equal(0.2)
)
