"""The demo's figures and exports."""

from pathlib import Path

import numpy as np

import facecore as fc
from facecore.cli.demo.comparison import Outcome
from facecore.cli.demo.study import KERNEL, Finding
from facecore.cli.demo.subspace import Subspace, short_name
from facecore.cli.figures import FigureFolder
from facecore.core.progress import progress
from facecore.plot.sheet import signed_tiles


def draw_subspace(folder: FigureFolder, subspace: Subspace) -> None:
    folder.save_subspace(subspace.pca)
    folder.save("reconstruction", fc.plot.reconstruction(subspace.pca, subspace.example))
    folder.save("reconstruction-error", fc.plot.reconstruction_error(subspace.pca, subspace.sets))
    if all(faces.images.any(axis=(1, 2)).all() for faces in subspace.sets.values()):
        relative = fc.plot.reconstruction_error(subspace.pca, subspace.sets, relative=True)
        folder.save("relative-error", relative)


def draw_comparison(folder: FigureFolder, outcomes: dict[str, Outcome], subspace: Subspace) -> None:
    if "fisherfaces" in outcomes:
        fisher = outcomes["fisherfaces"].model
        folder.save("fisherfaces", fc.plot.fisherfaces(fisher))
        folder.save("fisher-axes", fc.plot.fisher_axes(fisher, subspace.sets["test"]))
    model, evaluation = outcomes["eigenfaces"]
    probes, gallery = subspace.sets["test"], subspace.sets["training"]
    folder.save("wrong-matches", fc.plot.wrong_matches(model, probes, gallery))
    folder.save("confusion", fc.plot.confusion_matrix(evaluation))
    folder.save_curves({name: each.evaluation for name, each in outcomes.items()})


def draw_study(folder: FigureFolder, findings: list[Finding]) -> None:
    for (name, title, parameter, grid), searches in findings:
        figure = fc.plot.search_scores(searches, parameter, KERNEL if KERNEL in grid else None)
        figure.axes[0].set_title(f"SVM study: {title}")
        folder.save(f"svm-{name}", figure)


def choose_faces(train: fc.Faces, wanted: tuple[str, ...]) -> list[int]:
    """The training faces that --rebuild names: all, a person's, or one by its path."""
    names = [
        {"all", str(label), path, short_name(path), short_name(path) + Path(path).suffix}
        for label, path in zip(train.labels, train.paths, strict=True)
    ]
    for each in wanted:
        if not any(each in known for known in names):
            raise ValueError(
                f"{each!r} is no training face. --rebuild takes all, a person such as "
                f"{train.labels[0]}, or an image such as {short_name(train.paths[0])}."
            )
    return [row for row, known in enumerate(names) if known.intersection(wanted)]


def draw_sheets(folder: FigureFolder, subspace: Subspace, rows: list[int]) -> None:
    train = subspace.sets["training"]
    with progress(len(rows), "Drawing", "sheet") as advance:
        for row in rows:
            # The number keeps apart names that differ only in what a file name cannot hold.
            name = f"{row + 1:03}-{short_name(train.paths[row])}"
            folder.save(name, fc.plot.reconstruction(subspace.pca, train.images[row]))
            advance(1)


def export_eigenfaces(folder: Path, pca: fc.PCA) -> None:
    """One PNG an axis, pixel for pixel. This needs no matplotlib."""
    from PIL import Image

    folder.mkdir(parents=True, exist_ok=True)
    for number, axis in enumerate(pca.components_, 1):
        (tile,) = signed_tiles(axis.reshape(1, *pca.input_shape_))
        Image.fromarray(np.rint(255 * tile).astype(np.uint8)).save(folder / f"{number:03}.png")
