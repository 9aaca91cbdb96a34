"""Accuracy beside OpenCV's three recognizers. Run `python -m benchmarks.accuracy`."""

import re
from dataclasses import replace

import cv2
import numpy as np

import facecore as fc
from benchmarks.report import print_rows
from benchmarks.workloads import data_folder

OPENCV = [getattr(cv2.face, f"{name}FaceRecognizer_create") for name in ("Eigen", "Fisher", "LBPH")]
RECIPES = [fc.eigenfaces, fc.fisherfaces, fc.pca_svm, fc.lbph, fc.Recognizer]


def _draws(faces, shots, count=10):
    return [faces.split(shots, seed) for seed in range(count)]


def _frontal_light(faces):
    angles = [re.search(r"A([+-]\d+)E([+-]\d+)", path).groups() for path in faces.paths]
    frontal = np.cos(np.radians(np.array(angles, int))).prod(axis=1) >= np.cos(np.radians(12.5))
    return [(faces[frontal], faces[~frontal])]


def _covered(faces):
    """Dark glasses and a scarf in turn."""
    images = faces.images.copy()
    for image in images[::2]:
        for centre in (27, 65):
            cv2.ellipse(image, (centre, 50), (18, 11), 0, 0, 360, 15, -1)
    cloth = np.random.default_rng(0).normal(70, 25, (len(images[1::2]), 6, 8)).clip(0, 255)
    images[1::2, 73:] = fc.resize_images(cloth, (39, 92))
    return replace(faces, images=images)


def _in_frames(faces):
    """Each head as an oval on a white 150 x 190 frame, up to 9 pixels off centre."""
    down, right = np.ogrid[-1:1:112j, -1:1:92j]
    frames = np.full((len(faces), 150, 190), 255, np.uint8)
    corners = np.random.default_rng(0).integers((14, 40), (25, 59), (len(faces), 2))
    for frame, image, (top, left) in zip(frames, faces.images, corners, strict=True):
        frame[top : top + 112, left : left + 92] = np.where(down**2 + right**2 < 1, image, 255)
    return replace(faces, images=frames)


def _opencv_accuracy(make, train, test):
    people, codes = np.unique(train.labels, return_inverse=True)
    model = make()
    model.train(list(train.images), codes.astype(np.int32))
    return np.mean(people[[model.predict(image)[0] for image in test.images]] == test.labels)


def _closed_set(orl):
    small = fc.load_faces(data_folder("mat") / "ORL.mat")
    pie = fc.load_faces(data_folder("mat") / "warpPIE10P.mat", size=(55, 44))
    train, test = orl.split(5)
    protocols = {
        "ORL, first five": [(train, test)],
        "ORL, five shots": _draws(orl, 5),
        "ORL, two shots": _draws(orl, 2, 5),
        "ORL, one shot": _draws(orl, 1, 5),
        "ORL at 32 x 32, five shots": _draws(small, 5, 5),
        "ORL, probes with glasses or a scarf": [(train, _covered(test))],
        "ORL in plain frames, five shots": _draws(_in_frames(orl), 5, 3),
        "Yale B, frontal light to any": _frontal_light(
            fc.load_faces(data_folder("yaleb"), size=(96, 84))
        ),
        "PIE at 55 x 44, two shots": _draws(pie, 2, 5),
        "PIE at 55 x 44, one shot": _draws(pie, 1, 5),
    }
    rows = []
    for name, splits in protocols.items():
        theirs = [np.mean([_opencv_accuracy(make, *split) for split in splits]) for make in OPENCV]
        ours = [
            np.mean([make().fit(train).score(test) for train, test in splits]) for make in RECIPES
        ]
        rows.append(
            [
                name,
                " / ".join(f"{100 * each:.1f}" for each in theirs),
                *(f"{100 * each:.1f}" for each in ours),
            ]
        )
    print_rows(
        ["Protocol", "OpenCV Eigen / Fisher / LBPH", *(f"`{make.__name__}()`" for make in RECIPES)],
        rows,
    )


if __name__ == "__main__":
    _closed_set(fc.load_faces(data_folder("orl")))
