"""The inputs: real faces from FACECORE_DATA, and seeded synthetic data."""

import os
from functools import cache
from pathlib import Path

import numpy as np

import facecore as fc


def data_folder(name):
    return Path(os.environ["FACECORE_DATA"], name)


@cache
def faces(name):
    """Images, and labels that count the people in order."""
    loaded = fc.load_faces(data_folder(name))
    return loaded.images, np.array(
        [loaded.people.index(label) for label in loaded.labels], np.int32
    )


def orl_first_five():
    """Training images and labels, and the other images."""
    images, labels = faces("orl")
    first = np.arange(400) % 10 < 5
    return images[first], labels[first], images[~first]


def news_photos():
    """Five photos each of 50 people with their labels, and a sixth of ten of them."""
    people = [sorted(each.glob("*.jpg")) for each in sorted(data_folder("lfw-158").iterdir())[:50]]
    gallery = [path for paths in people for path in paths[:5]]
    return gallery, np.repeat(np.arange(50, dtype=np.int32), 5), [paths[5] for paths in people[::5]]


def generated(people, shots):
    """Drawn faces of 112 x 112, and labels."""
    images = fc.make_faces(people, shots, (112, 112)).images
    return images, np.repeat(np.arange(people, dtype=np.int32), shots)


def embeddings(people, shots, probes):
    """Templates of 128 values with their labels, and new images of some of the people."""
    random = np.random.default_rng(0)
    owners = np.r_[np.repeat(np.arange(people), shots), random.integers(people, size=probes)]
    X = random.standard_normal((people, 128), np.float32)[owners]
    X += 0.6 * random.standard_normal(X.shape, np.float32)
    return X[:-probes], owners[:-probes], X[-probes:]


def pixels(name):
    images = orl_first_five()[0] if name == "orl" else faces(name)[0]
    return images.reshape(len(images), -1)


def resized(name, size):
    """Rows of bytes, and labels."""
    images, labels = faces(name)
    return fc.resize_images(images, size).reshape(len(images), -1), labels


def crops(count, side, seed=0):
    images = faces("yaleb")[0]
    windows = np.lib.stride_tricks.sliding_window_view(images, (side, side), axis=(1, 2))
    return windows[
        tuple(np.random.default_rng(seed).integers(0, windows.shape[:3], (count, 3)).T)
    ].reshape(count, -1)


def whitened(name, count):
    images, labels = faces(name)
    return fc.PCA(count, whiten=True).fit_transform(images).astype(np.float64), labels


def matrix(rows, columns, dtype, flat):
    """Noise, and unless `flat` up to 200 hidden factors whose variances fall as 1 / i."""
    random = np.random.default_rng(0)
    X = random.standard_normal((rows, columns), np.float32)
    if not flat:
        rank = min(rows, columns, 200)
        factors = random.standard_normal((rows, rank), np.float32) / np.sqrt(
            np.arange(1, rank + 1, dtype="f")
        )
        X = 0.1 * X + 0.4 * factors @ random.standard_normal((rank, columns), np.float32)
    return (128 + 30 * X).clip(0, 255).astype(dtype) if dtype == "uint8" else X.astype(dtype)


def gallery(templates, dimensions, probes, *, flat=False, metric="euclidean"):
    """Templates and probes, of spread 1 / sqrt(i) unless `flat`. Every other probe has a mate."""
    random = np.random.default_rng(0)
    spread = np.ones(dimensions, "f") if flat else np.arange(1, dimensions + 1, dtype="f") ** -0.5
    X, Q = (random.standard_normal((n, dimensions), np.float32) for n in (templates, probes))
    Q[1::2] = X[random.integers(templates, size=probes // 2)] + 0.3 * Q[1::2]
    X *= spread
    Q *= spread
    return (np.abs(X), np.abs(Q)) if metric == "chi2" else (X, Q)


def classes(count, size, features, separation):
    """Unit Gaussians whose centres lie about `separation` apart."""
    random = np.random.default_rng(0)
    labels = random.permutation(np.repeat(np.arange(count), size))
    centres = random.normal(size=(count, features)) * separation / np.sqrt(2 * features)
    return centres[labels] + random.normal(size=(len(labels), features)), labels
