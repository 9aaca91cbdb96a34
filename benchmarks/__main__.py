"""Runs each library in a process of its own, checks that the answers agree, and prints ratios."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from threadpoolctl import threadpool_info

from benchmarks.case import library_of
from benchmarks.conftest import selected_cases
from benchmarks.report import Timing, print_table

_HELD_TO_AVX2 = {
    "FACECORE_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_OPT_LEVEL": "avx2",
    "FAISS_SIMD_LEVEL": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
}


def _measure(library, options, environment, folder):
    report = Path(folder, f"{library}.json")
    command = [sys.executable, "-m", "pytest", str(Path(__file__).with_name("measure.py")), "-q"]
    command += [
        *options,
        f"--library={library}",
        f"--answers={folder}",
        f"--benchmark-json={report}",
    ]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        print(done.stdout[-3000:], done.stderr[-1000:], file=sys.stderr)
        if library == "facecore":
            raise click.ClickException("facecore's own benchmarks failed.")
    return json.loads(report.read_text() or "{}").get("benchmarks", []) if report.exists() else []


@click.command()
@click.argument("suite", type=click.Choice(["targets", "sweep", "streaming"]), default="targets")
@click.option("--seed", default=0, help="Which shapes the sweep draws.")
@click.option("--only", default="", help="A regular expression for the cases' names.")
@click.option("--without", default="^$", help="One for the peers to leave out, such as slow ones.")
@click.option("--avx2", is_flag=True, help="Hold every library to AVX2.")
def main(suite, seed, only, without, avx2):
    """Time facecore beside its peers. FACECORE_DATA must hold orl/ and yaleb/."""
    if "FACECORE_DATA" not in os.environ:
        raise click.UsageError("Set FACECORE_DATA to the folder that holds orl/ and yaleb/.")
    # The older OpenBLAS in FAISS and OpenCV takes new processors for SSE ones unless it is told.
    core = next(each["architecture"] for each in threadpool_info() if "architecture" in each)
    environment = os.environ | {"OPENBLAS_CORETYPE": core} | (_HELD_TO_AVX2 if avx2 else {})
    cases = {case.name: case for case in selected_cases(suite, seed, only)}
    names = (name for case in cases.values() for name in case.operation.contenders)
    libraries = (library_of(name) for name in names if not re.search(without, name))
    options = [f"--suite={suite}", f"--seed={seed}", f"--only={only}", f"--without={without}"]
    results = defaultdict(list)
    with TemporaryDirectory() as folder:
        for library in dict.fromkeys(libraries):
            entries = _measure(library, options, environment, folder)
            cores = sorted({core for entry in entries for core in entry["extra_info"]["blas"]})
            print(
                f"{library}: {len(entries)} timings, BLAS for {', '.join(cores)}", file=sys.stderr
            )
            for entry in entries:
                name, contender = entry["extra_info"]["case"], entry["extra_info"]["contender"]
                answers = (
                    np.load(Path(folder, f"{name} {who}.npy")) for who in ("facecore", contender)
                )
                agrees = cases[name].operation.agree(*answers)
                results[name].append(
                    Timing(contender, entry["stats"]["min"], entry["extra_info"]["mb"], agrees)
                )
    print_table(list(cases.values()), results, by_ratio=suite == "sweep")


if __name__ == "__main__":
    main()
