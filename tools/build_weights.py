"""Rebuild the photo recipe's weights from Labeled Faces in the Wild.

    python tools/build_weights.py LFW

See docs/photo-recipe.md. People with ten photos or more are left out, to be tested on.
"""

import argparse
import subprocess
import sys
import tempfile
import venv
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
from degrade import degraded
from PIL import Image
from tqdm import tqdm

import facecore as fc
from facecore.core.validation import Array
from facecore.photos.alignment import crop
from facecore.photos.search import DETECTORS, Search
from facecore.photos.shapes import CROP_POINTS, MESH_VERTICES, Similarity, five_points, mirrored
from facecore.photos.views import to_grey

WEIGHTS = Path(__file__).parents[1] / "src/facecore/photos/weights.npz"
TESTED_FROM = 10  # photos of one person
DEGRADED = 0.5  # the share of the photos that also get a worse copy
FRAMINGS = 6  # of each photo, for the landmarks


def label_with_mediapipe(lfw: Path, mesh: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        builder = venv.EnvBuilder(with_pip=True)
        builder.create(folder)
        python = builder.ensure_directories(folder).env_exe
        subprocess.run([python, "-m", "pip", "install", "-q", "mediapipe==0.10.21"], check=True)
        script = Path(__file__).with_name("label_landmarks.py")
        subprocess.run([python, script, lfw, mesh], check=True)


def read(path: Path) -> Array:
    with Image.open(path) as image:
        return np.asarray(image.convert("RGB"))


def loosely_framed(photo: Array, points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """A crop as far off as a detector's may be, and the landmarks in it."""
    if rng.random() < 0.5:
        photo, points = np.ascontiguousarray(photo[:, ::-1]), mirrored(points, photo.shape[1])
    five, looseness = five_points(points), rng.uniform(0.1, 1.5)
    growth, tilt, right, down = looseness * rng.normal(size=4) * [0.09, 0.22, 0.11, 0.11]
    eyes_apart = Similarity.between(CROP_POINTS, five).scale * (CROP_POINTS[1] - CROP_POINTS[0])
    five = five.mean() + (five - five.mean()) * np.exp(complex(growth, tilt))
    five += eyes_apart * complex(right, down)
    face = crop(photo, five)
    if rng.random() < 0.2:  # as a small face in a group
        small = cv2.resize(face, (int(rng.integers(24, 64)),) * 2, interpolation=cv2.INTER_AREA)
        face = cv2.resize(small, face.shape, interpolation=cv2.INTER_CUBIC)
    return face, Similarity.between(CROP_POINTS, five).undo(points)


def fit_landmarks(paths: list[Path], shapes: Array, rng: np.random.Generator) -> fc.Landmarks:
    examples = []
    for path, shape in zip(tqdm(paths, "Framing"), shapes, strict=True):
        if np.isfinite(shape).all():
            photo = to_grey(read(path))
            examples += [loosely_framed(photo, shape, rng) for _ in range(FRAMINGS)]
    crops, points = map(np.stack, zip(*examples, strict=True))
    return fc.Landmarks().fit(crops, np.stack([points.real, points.imag], axis=-1))


def fit_embedding(
    paths: list[Path], landmarks: fc.Landmarks, rng: np.random.Generator
) -> fc.FaceEmbedding:
    crops, names = [], []
    for path in tqdm(paths, "Aligning"):
        photo = read(path)
        search = Search(photo, DETECTORS["yunet"], landmarks)
        for hit in search.hits(everyone=False)[:1]:
            face = to_grey(crop(photo, search.points(hit)))
            copies = [face, degraded(face, rng)] if rng.random() < DEGRADED else [face]
            crops += copies
            names += [path.parent.name] * len(copies)
    embedding = fc.FaceEmbedding(landmarks=fc.Frozen(landmarks)).fit(np.stack(crops), names)
    return embedding.set_params(landmarks=None)  # the fitted step holds them already


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lfw", type=Path, help="the folder that holds a folder for each person")
    parser.add_argument("--mesh", type=Path, default="lfw-mesh.npy", help="the labels, kept here")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    paths = sorted(options.lfw.rglob("*.jpg"))
    if not paths:
        sys.exit(f"{options.lfw} holds no .jpg files.")
    if not options.mesh.exists():
        label_with_mediapipe(options.lfw, options.mesh)
    counts = Counter(path.parent for path in paths)
    kept = [index for index, path in enumerate(paths) if counts[path.parent] < TESTED_FROM]
    shapes = np.load(options.mesh)[kept][:, MESH_VERTICES] @ [1, 1j]
    paths = [paths[index] for index in kept]
    rng = np.random.default_rng(options.seed)
    fit_embedding(paths, fit_landmarks(paths, shapes, rng), rng).save(options.output)


if __name__ == "__main__":
    main()
