"""Seeded, awkward shapes for every public operation.

Sizes are log-uniform over each range, redrawn until the slowest peer needs only some seconds.
"""

from functools import partial

import numpy as np

import facecore as fc
from benchmarks import workloads as data
from benchmarks.case import Case
from benchmarks.operations import images, neighbours, recognizers, subspace, svm

TYPES = ("uint8", "float32", "float64")


def cases(seed):
    draw = _Draw(seed)
    families = (_pca, _fld, _search, _svc, _image_steps, _upkeep)
    return [case for family in families for case in family(draw)]


class _Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def sizes(self, *ranges, such_that=lambda *sizes: True):
        while True:
            sizes = [round(np.exp(self.random.uniform(*np.log(limits)))) for limits in ranges]
            if such_that(*sizes):
                return sizes

    def choice(self, *options):
        return options[self.random.integers(len(options))]


def _case(name, operation, make, *rest):
    return Case(name, operation, lambda: (*make(), *rest))


def _pca(draw):
    for index in range(24):
        n, d = draw.sizes(
            (50, 100_000),
            (30, 100_000),
            such_that=lambda n, d: n * d < 6e7,
        )
        if index % 8 == 0:
            n = d = draw.sizes((50, 6000))[0]
        k = min(n - 1, d) if index % 5 == 0 else draw.sizes((1, min(n - 1, d)))[0]
        dtype, flat = TYPES[index % 3], draw.choice(False, False, True)
        name = f"{n}x{d} {dtype} k={k}{' flat' * flat}"
        operation, verb = (subspace.PCA_FIT, "pca") if index < 18 else (subspace.PROJECT, "project")
        yield _case(
            f"{verb} {name}", operation, lambda a=(n, d, dtype, flat): (data.matrix(*a),), k
        )


def _fld(draw):
    for index in range(6):
        c, size, d = draw.sizes(
            (2, 500),
            (3, 3000),
            (5, 20_000),
            such_that=lambda c, s, d: c * s * d < 2e7 and c * s * d * min(c * s, d) < 2e10,
        )
        dtype = TYPES[1 + index % 2]

        def make(arguments=(c, size, d, 4 + d**0.5), dtype=dtype):
            X, y = data.classes(*arguments)
            return X.astype(dtype), y

        yield _case(f"fld {c}x{size}x{d} {dtype}", subspace.FLD_FIT, make)


def _search(draw):
    for index in range(20):
        metric = ("euclidean", "cosine", "manhattan", "euclidean", "chi2")[index % 5]
        budget = {"manhattan": 3e9, "chi2": 5e8}.get(metric, 3e10)
        n, d, m, k = draw.sizes(
            (100, 1_000_000),
            (16, 1024),
            (1, 1) if index % 3 == 0 else (2, 3000),
            (1, 100),
            such_that=lambda n, d, m, k, budget=budget: (
                n * d < 2e8 and n * d * m < budget and n * m < 2e8
            ),
        )
        flat = draw.choice(False, True)
        make = partial(data.gallery, n, d, m, flat=flat, metric=metric)
        name = f"search {m} in {n}x{d} {metric} k={k}{' flat' * flat}"
        yield _case(name, neighbours.SEARCH, make, metric, k)


def _svc(draw):
    for index in range(18):
        c, size, d, probes = draw.sizes(
            (2, 2) if index % 3 == 0 else (3, 1000),
            (3, 10_000),
            (2, 1000),
            (1, 3000),
            such_that=lambda c, s, d, m: (
                c * s > 60 and (c * s) ** 2 * (d + 30) < 1e10 and c * c * s * m < 2e9
            ),
        )
        options = {
            "kernel": draw.choice("rbf", "rbf", "linear", "poly", "sigmoid"),
            "C": draw.choice(1, 10),
        }
        make = partial(data.classes, c, size, d, draw.choice(3, 8))
        name = f"{c}x{size}x{d} {options['kernel']} C={options['C']}"
        if index < 12:
            yield _case(f"svc {name}", svm.SVC_FIT, make, options)
        else:
            queries = np.random.default_rng(1).normal(size=(probes, d))
            yield _case(f"predict {probes} by {name}", svm.SVC_PREDICT, make, options, queries)


def _image_steps(draw):
    for name in ("EQUALIZE", "TAN_TRIGGS", "LBP", "GABOR") * 2:
        n, h, w = draw.sizes(
            (1, 1000),
            (32, 400),
            (32, 400),
            such_that=lambda n, h, w: n * h * w < 4e6 and 0.5 < h / w < 2,
        )
        yield _case(
            f"{name.lower()} {n}x{h}x{w}",
            getattr(images, name),
            lambda a=(n, 1, (h, w)): (fc.make_faces(*a).images,),
        )


def _upkeep(draw):
    changes = {
        "build": neighbours.BUILD,
        "build and search": neighbours.FIRST_SEARCH,
        "add": neighbours.ADD,
    }
    for verb, operation in changes.items():
        n, d, m = draw.sizes(
            (1000, 1_000_000), (16, 1024), (1, 100), such_that=lambda n, d, m: n * d < 1e8
        )
        yield _case(f"{verb} {n}x{d}, {m}", operation, partial(data.gallery, n, d, m))
    uses = [
        ("train", recognizers.TRAIN, draw.choice("eigenfaces", "fisherfaces", "lbph")),
        ("name", recognizers.NAME_ONE, draw.choice("eigenfaces", "fisherfaces", "lbph")),
        ("enroll", recognizers.ENROLL, "lbph"),
        ("save", recognizers.SAVE, draw.choice("eigenfaces", "lbph")),
        ("load", recognizers.LOAD, draw.choice("eigenfaces", "lbph")),
        ("command", recognizers.COMMAND, "eigenfaces"),
    ]
    for verb, operation, method in uses:
        people, shots, side = draw.sizes((10, 60), (3, 8), (40, 160))

        def make(method=method, people=people, shots=shots, side=side):
            train, test = fc.make_faces(people, shots + 1, (side, side)).split(shots)
            return (
                method,
                train.images,
                np.repeat(np.arange(people, dtype=np.int32), shots),
                test.images,
            )

        yield _case(f"{verb} {method} {people}x{shots} at {side}", operation, make)
    yield _case("read orl", recognizers.READ_FOLDER, lambda: (data.data_folder("orl"),))
