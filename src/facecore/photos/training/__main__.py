"""Rebuild the photo recipe's weights from Labeled Faces in the Wild; see docs/photo-recipe.md."""

import subprocess
import tempfile
import venv
from collections import Counter
from pathlib import Path

import click
import numpy as np
from PIL import Image
from tqdm import tqdm

from facecore.core.validation import Array
from facecore.features.frozen import Frozen
from facecore.photos import yunet
from facecore.photos.alignment import crop
from facecore.photos.embedding import FaceEmbedding
from facecore.photos.landmarks import Landmarks
from facecore.photos.search import DETECTORS, Search
from facecore.photos.shapes import CROP_POINTS, MESH_VERTICES, Similarity, five_points, mirrored
from facecore.photos.training.faults import degraded, shrunk
from facecore.photos.views import to_grey

TESTED_FROM = 10  # photos of one person
DEGRADED = 0.5  # the share of the photos that also get a worse copy
FRAMINGS = 6  # of each photo, for the landmarks


def label_with_mediapipe(lfw: Path, mesh: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        builder = venv.EnvBuilder(with_pip=True)
        builder.create(folder)
        python = builder.ensure_directories(folder).env_exe
        subprocess.run([python, "-m", "pip", "install", "-q", "mediapipe==0.10.21"], check=True)
        script = Path(__file__).with_name("mesh.py")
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
        face = shrunk(face, int(rng.integers(24, 64)))
    return face, Similarity.between(CROP_POINTS, five).undo(points)


def fit_landmarks(paths: list[Path], shapes: Array, rng: np.random.Generator) -> Landmarks:
    examples = []
    for path, shape in zip(tqdm(paths, "Framing"), shapes, strict=True):
        if np.isfinite(shape).all():
            photo = to_grey(read(path))
            examples += [loosely_framed(photo, shape, rng) for _ in range(FRAMINGS)]
    crops, points = map(np.stack, zip(*examples, strict=True))
    return Landmarks().fit(crops, np.stack([points.real, points.imag], axis=-1))


def fit_embedding(
    paths: list[Path], landmarks: Landmarks, rng: np.random.Generator
) -> FaceEmbedding:
    crops, names = [], []
    for path in tqdm(paths, "Aligning"):
        photo = read(path)
        search = Search(photo, DETECTORS["yunet"], landmarks)
        for hit in search.hits(everyone=False)[:1]:
            face = to_grey(crop(photo, search.points(hit)))
            copies = [face, degraded(face, rng)] if rng.random() < DEGRADED else [face]
            crops += copies
            names += [path.parent.name] * len(copies)
    embedding = FaceEmbedding(landmarks=Frozen(landmarks)).fit(np.stack(crops), names)
    return embedding.set_params(landmarks=None)  # the fitted step holds them already


@click.command()
@click.argument("lfw", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--mesh",
    type=click.Path(dir_okay=False, path_type=Path),
    default="lfw-mesh.npy",
    help="Where MediaPipe's labels are kept for the next run.",
)
@click.option("--seed", default=0)
def main(lfw: Path, output: Path, mesh: Path, seed: int) -> None:
    """Learn a FaceEmbedding from LFW, which holds a folder of .jpg files for each person.

    People with ten photos or more are left out, to be tested on.
    """
    paths = sorted(lfw.rglob("*.jpg"))
    counts = Counter(path.parent for path in paths)
    kept = [index for index, path in enumerate(paths) if counts[path.parent] < TESTED_FROM]
    if not kept:
        raise click.UsageError(f"{lfw} has no folder of fewer than {TESTED_FROM} .jpg files.")
    yunet.network()  # so that its absence shows now, not after the landmarks are learned
    if not mesh.exists():
        label_with_mediapipe(lfw, mesh)
    labels = np.load(mesh)
    if len(labels) != len(paths):
        raise click.UsageError(f"{mesh} holds the labels of other photos; remove it.")
    shapes = labels[kept][:, MESH_VERTICES] @ [1, 1j]
    paths, rng = [paths[index] for index in kept], np.random.default_rng(seed)
    fit_embedding(paths, fit_landmarks(paths, shapes, rng), rng).save(output)


if __name__ == "__main__":
    main()
