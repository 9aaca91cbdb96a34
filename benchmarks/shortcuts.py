"""What each private routine and special route gains over the plain way, on a whole call.

One stays only if the plain way takes a third longer. Work without a plain way here serves a
threshold in a `tuning.pxd`: change that, and compare two runs.
"""

from contextlib import ExitStack
from functools import partial
from time import sleep
from timeit import Timer
from unittest.mock import patch

import numpy as np
import scipy.linalg

import facecore as fc
from benchmarks import workloads as data
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.blas_threads import limit_blas


def _lapack(driver):
    def dense_eigenpairs(matrix, wanted):
        size = len(matrix)
        top = (size - wanted(np.empty(0)), size - 1) if driver == "evr" else None
        values, vectors = scipy.linalg.eigh(
            matrix.T, driver=driver, subset_by_index=top, check_finite=False
        )
        count = wanted(values[::-1])
        return values[::-1][:count], np.ascontiguousarray(vectors.T[::-1][:count])

    return {"eigenpairs.dense_eigenpairs": dense_eigenpairs}


# Each replaces some names in facecore.linalg.
PLAIN_WAYS = {
    "dsyevd": _lapack("evd"),
    "dsyevr": _lapack("evr"),
    "no Lanczos": {"plan.SMALLEST_FOR_LANCZOS": np.inf, "plan.SMALLEST_FOR_PASSES": np.inf},
    "no passes": {"plan.SMALLEST_FOR_PASSES": np.inf},
    "float64 products": {"plan.FLOAT32_OPERATIONS": np.inf},
    "no narrowing": {"principal_axes.exact_pixels": lambda rows, size: rows},
    "SMO only": {"one_vs_one._SAMPLES_A_FEATURE": np.inf},
    "every pair": {"voting._FEWEST_FOR_TOURNAMENT": np.inf},
    "working sets only": {"one_vs_one._CHEAP_ROW": 0},
}


def _work():
    """A name, a call and its plain ways. Most use Yale B, shrunk to 48 x 42."""
    whole, people = data.faces("yaleb")
    small = whole.reshape(-1, 48, 4, 42, 4).mean(axis=(2, 4)).round().astype(np.uint8)
    floats = np.sqrt(small, dtype=np.float32)
    yield "ORL, 71 axes", partial(fc.PCA(71).fit, data.pixels("orl")), "dsyevd", "dsyevr"
    yield "every axis", partial(fc.PCA().fit, small), "dsyevd", "dsyevr"
    yield "150 axes", partial(fc.PCA(150).fit, small), "no Lanczos"
    yield "few axes", partial(fc.PCA(10).fit, floats), "no passes", "float64 products"
    yield "noise", partial(fc.PCA(100).fit, data.matrix(1000, 5000, "float32", flat=True))
    as_float64 = whole[:600].astype(np.float64)
    yield "600 whole images as float64", partial(fc.PCA(50).fit, as_float64), "no narrowing"
    crops = data.crops(100_000, 16)
    yield "tall bytes", partial(fc.PCA(50).fit, crops)
    yield "tall floats", partial(fc.PCA().fit, np.sqrt(crops, dtype=np.float32))
    pca = fc.PCA(150, whiten=True).fit(floats)
    yield "one image", partial(pca.transform, floats[:1])
    yield "FLD", partial(fc.FLD().fit, small, people)
    templates, probe = data.gallery(500_000, 128, 1)
    gallery = fc.NearestTemplate().fit(templates, np.arange(len(templates)))
    yield "one probe", partial(gallery.predict, probe)
    svc = fc.SVC(C=10)
    yield "two small classes", partial(svc.fit, *data.classes(2, 500, 30, 3)), "working sets only"
    yield "two large classes", partial(svc.fit, pca.transform(floats), people % 2)
    linear = fc.SVC(kernel="linear")
    yield "linear SVC", partial(linear.fit, *data.classes(2, 10_000, 50, 1.5)), "SMO only"
    X, y = data.classes(500, 10, 64, 9)
    many = fc.SVC(C=10).fit(X, y)
    yield "one probe, 500 classes", partial(many.predict, X[:1] + 0.5), "every pair"
    yield "500 probes, 500 classes", partial(many.predict, X[:500] + 0.5), "every pair"


def _milliseconds(call, changes):
    with ExitStack() as stack:
        for name, value in changes.items():
            stack.enter_context(patch(f"facecore.linalg.{name}", value))
        sleep(0.2)  # BLAS threads of the call before are still spinning
        timer = Timer(call)
        rounds = int(np.clip(0.5 / timer.timeit(1), 3, 300))
        return 1e3 * min(timer.repeat(rounds, 1))


def _tile_against_blas():
    """On one thread, in the shapes that go to the float tile."""
    shapes = {"shallow": (240, 50, 480), "thin": (2000, 2000, 16), "one row": (1, 10_000, 150)}
    fc.set_num_threads(1)
    print("\n| Product | sgemm takes | dgemm takes |\n|---|---|---|")
    for name, (rows, depth, columns) in shapes.items():
        ratios = []
        for dtype in (np.float32, np.float64):
            a, b = np.ones((rows, depth), dtype), np.ones((columns, depth), dtype).T
            with limit_blas(1):
                ours = _milliseconds(partial(matmul, a, b, dtype), {})
                ratios.append(f"{_milliseconds(partial(np.matmul, a, b), {}) / ours:.2f}x")
        print(f"| {name}: {rows} x {depth} x {columns} | {' | '.join(ratios)} |", flush=True)


def main():
    print("| Work | ms | The plain way takes |\n|---|---|---|")
    for name, call, *ways in _work():
        ours = _milliseconds(call, {})
        ratios = (f"{way}: {_milliseconds(call, PLAIN_WAYS[way]) / ours:.2f}x" for way in ways)
        print(f"| {name} | {ours:.3g} | {'; '.join(ratios)} |", flush=True)
    _tile_against_blas()


if __name__ == "__main__":
    main()
