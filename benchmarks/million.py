"""PCA of a million 64 x 64 faces in a mapped file. Run `python -m benchmarks.million`.

It writes 4.1 GB to the temporary folder. The rows are crops of Yale B, from FACECORE_DATA.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import facecore as fc
from benchmarks import workloads as data
from benchmarks.memory import first_call

ROWS, SIDE, COMPONENTS, CHUNK = 1_000_000, 64, 100, 50_000


def main():
    with TemporaryDirectory() as folder:
        path = Path(folder, "faces.npy")
        rows = np.lib.format.open_memmap(path, "w+", np.uint8, (ROWS, SIDE * SIDE))
        for start in range(0, ROWS, CHUNK):
            rows[start : start + CHUNK] = data.crops(CHUNK, SIDE, seed=start)
        rows.flush()
        rows = np.load(path, mmap_mode="r")
        rows.max()  # maps every page, so that the peaks below are those beyond the mapping
        model, seconds, megabytes = first_call(lambda: fc.PCA(COMPONENTS).fit(rows))
        print(f"fit        {seconds:5.1f} s, {megabytes:4.0f} MB beyond the mapping")
        scores, seconds, megabytes = first_call(lambda: model.transform(rows))
        print(f"transform  {seconds:5.1f} s, {megabytes:4.0f} MB with its result")
        error = np.abs(np.var(scores, 0, float, ddof=1) / model.explained_variance_ - 1).max()
        print(f"The projections have the fitted variances to {error:.0e}.")


if __name__ == "__main__":
    main()
