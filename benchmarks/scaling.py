"""facecore alone: more threads, ten times the size, and the share of the machine's peak.

Run `python -m benchmarks.scaling`. It needs no face data. With `peaks`, it gives only the shares.
"""

import sys
from functools import partial
from time import perf_counter, sleep

import numpy as np

import facecore as fc
from benchmarks import workloads as data
from benchmarks.memory import first_call
from benchmarks.report import print_rows
from facecore._kernels.passes.means import column_means
from facecore._kernels.products.gram import gram_matrix
from facecore._kernels.runtime.dispatch import get_level
from facecore.core.threads import parallel_map


def best_seconds(call, rounds=5, before=lambda: None):
    def once():
        before()
        start = perf_counter()
        call()
        return perf_counter() - start

    return min(once() for _ in range(rounds))


def _pca(rows, columns, dtype, count):
    return partial(fc.PCA(count).fit, data.matrix(rows, columns, dtype, flat=False))


def _project(rows):
    X = data.matrix(rows, 32_256, "uint8", flat=False)
    return partial(fc.PCA(150).fit(X[:200]).transform, X)


def _search(templates, probes, flat=False):
    X, Q = data.gallery(templates, 128, probes, flat=flat)
    search = partial(fc.NearestTemplate().fit(X, np.arange(templates)).kneighbors, Q)
    search()  # builds the index
    return search


def _svc(*shape):
    return partial(fc.SVC(10).fit, *data.classes(*shape))


def _features(count):
    faces = fc.make_faces(count // 10, 10)
    return partial(fc.Recognizer().fit(faces[:100]).transform, faces.images)


# Each makes its call at a size, which is given last.
WORK = {
    "PCA, n x 32,256 bytes, k = 150": (lambda n: _pca(n, 32_256, "uint8", 150), 2400),
    "PCA, n x 32,256 float32, k = 150": (lambda n: _pca(n, 32_256, "float32", 150), 2400),
    "PCA, n x 1,024 bytes, k = 100": (lambda n: _pca(n, 1024, "uint8", 100), 400_000),
    "Project n x 32,256 bytes on 150": (_project, 2400),
    "1,000 probes in n x 128": (lambda n: _search(n, 1000), 1_000_000),
    "One probe in n x 128": (lambda n: _search(n, 1), 1_000_000),
    "SVC, n classes of 20 x 64": (lambda n: _svc(n, 20, 64, 11), 500),
    "SVC, two classes of n x 50": (lambda n: _svc(2, n, 50, 1.5), 10_000),
    "Default features of n faces": (_features, 2000),
}


def _threads_and_sizes():
    most = fc.get_num_threads()
    counts = sorted({*(2**power for power in range(most.bit_length())), most})
    square, rows = np.ones((500, 500)), []
    for name, (make, size) in WORK.items():
        small, large = make(size // 10), make(size)
        small_mb, large_mb = (first_call(call)[2] for call in (small, large))
        seconds = []
        for count in counts:
            fc.set_num_threads(count)
            seconds.append(best_seconds(large))
        after_numpy = best_seconds(large, before=lambda: square @ square)
        sleep(0.2)
        rows.append(
            [
                name,
                f"{size:,}",
                f"{1e3 * seconds[-1]:,.1f}",
                *(f"{seconds[0] / each:.2f}x" for each in seconds[1:]),
                f"{seconds[-1] / best_seconds(small):.1f}x",
                f"{small_mb:.0f} to {large_mb:.0f}",
                f"{after_numpy / seconds[-1]:.2f}x",
            ]
        )
    speedups = [f"{count} threads" for count in counts[1:]]
    print_rows(
        ["Work", "n", "ms", *speedups, "Time from n / 10", "MB from n / 10", "After NumPy"], rows
    )


def _shares_of_peak():
    square, block = (
        np.ones((4096, 4096), np.float32),
        np.ones((fc.get_num_threads(), 1 << 27), np.uint8),
    )
    floats = 4096**3 / best_seconds(lambda: square @ square)
    sleep(0.2)
    reading = block.nbytes / best_seconds(lambda: parallel_map(np.max, block), 20)
    print(f"\nsgemm: {floats / 1e9:.0f} G multiply-adds/s. Memory: {reading / 1e9:.0f} GB/s.\n")

    def gram(dtype):
        X = data.matrix(2400, 32_256, dtype, flat=True)
        return partial(gram_matrix, X, column_means(X), np.float32)

    # A VNNI instruction does four times the work of a float32 one, and AVX2's integers twice.
    gain = 4 if "vnni" in get_level() else 2
    integers, plain = (gain * floats, f"{gain} x sgemm"), (floats, "sgemm")
    # With VNNI a projection is three products of bytes; without, it is one of floats.
    digits, of_projection = (3, integers) if gain == 4 else (1, plain)
    kernels = [
        ("Gram matrix of bytes", gram("uint8"), 2400**2 * 32_256 / 2, *integers),
        ("Gram matrix of float32", gram("float32"), 2400**2 * 32_256 / 2, *plain),
        ("PCA of tall bytes, whole", _pca(100_000, 1024, "uint8", 100), 1024**2 * 5e4, *integers),
        ("Projection of bytes", _project(2400), digits * 150 * 2400 * 32_256, *of_projection),
        ("Search, 1,000 probes", _search(10**6, 1000), 128e9, *integers),
        ("Search, one probe", _search(10**6, 1, flat=True), 144e6, reading, "Reading memory"),
    ]
    rows = [
        [name, bound, f"{work / best_seconds(call, 9) / peak:.0%}"]
        for name, call, work, peak, bound in kernels
    ]
    print_rows(["Kernel", "Peak", "Share"], rows)


if __name__ == "__main__":
    fc.show_config()
    if "peaks" not in sys.argv:
        _threads_and_sizes()
    _shares_of_peak()
