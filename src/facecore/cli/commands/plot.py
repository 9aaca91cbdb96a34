"""facecore plot"""

from pathlib import Path

import click

import facecore as fc
from facecore.cli.figures import FigureFolder, has_step
from facecore.cli.models import reading_options
from facecore.cli.options import FOLDER, model_argument


@click.command()
@model_argument
@click.argument("images", metavar="[IMAGE]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    default="facecore-figures",
    metavar="FOLDER",
    help="Where to write the figures.",
)
def plot(model_path: Path, images: tuple[str, ...], output: Path) -> None:
    """Draw a model's eigenfaces and Fisherfaces.

    Also draws its mean face and variance spectrum, and each IMAGE rebuilt from more and more
    components. For accuracy figures, see --figures of evaluate and search.

    \b
    Example:
      facecore train people/ -o fisher.npz --method fisherfaces
      facecore plot fisher.npz people/anna/1.jpg -o figures/
    """
    model = fc.load(model_path)
    if not (has_step(model, fc.PCA) or (has_step(model, fc.FLD) and not images)):
        raise ValueError(
            f"{model_path} has no principal components to draw. "
            "Train it with --method eigenfaces, fisherfaces or svm."
        )
    faces = fc.read_images(images, **reading_options(model)) if images else None
    folder = FigureFolder(output)
    if has_step(model, fc.PCA):
        folder.save_subspace(model)
    if has_step(model, fc.FLD):
        folder.save("fisherfaces", fc.plot.fisherfaces(model))
    if faces is not None:
        folder.save("reconstruction-error", fc.plot.reconstruction_error(model, faces))
        for number, (path, face) in enumerate(zip(images, faces, strict=True), 1):
            name = f"reconstruction-{number}-{Path(path).stem}"
            folder.save(name, fc.plot.reconstruction(model, face))
    folder.report()
