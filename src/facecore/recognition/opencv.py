"""Importing the LBPH, Eigenfaces and Fisherfaces models that `cv2.face` writes."""

import sys
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore.core.estimator import clone
from facecore.core.extras import require
from facecore.core.labels import encode
from facecore.core.validation import Array, check_finite
from facecore.data.arguments import Size, check_size
from facecore.estimators.fld import FLD
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.pca import PCA
from facecore.features.frozen import Frozen
from facecore.features.opencv_lbp import OpenCVLBP
from facecore.linalg.gallery import check_vectors
from facecore.recognition.chain import Chain
from facecore.recognition.recognizer import Recognizer
from facecore.recognition.records import Records
from facecore.recognition.roster import Roster
from facecore.recognition.typical import traits_of

# The file holds no images. This is the peak, smoothness and contrast of faces at any usual size.
_TRAITS = (255.0, 0.8, 50.0)


class _Subspace(NamedTuple):
    is_fisher: bool
    threshold: float | None
    mean: Array
    axes: Array
    eigenvalues: Array
    templates: Array
    labels: Array


class _Histograms(NamedTuple):
    step: OpenCVLBP
    threshold: float | None
    templates: Array
    labels: Array


def from_opencv(path: str | PathLike[str], *, size: Size | None = None) -> Recognizer:
    """Import a model that OpenCV's LBPH, Eigenfaces or Fisherfaces recognizer wrote.

    It gives OpenCV's labels and distances. The file's threshold is kept if it has one; otherwise
    one is calibrated. This needs the `opencv` extra.

    Parameters
    ----------
    path : str or path
        A YAML or XML file, such as trainer.yml.
    size : (height, width), optional
        For Eigenfaces and Fisherfaces, the size of the training images, which the file does
        not record. An LBPH model takes each image at its own size, unless this is given.

    Returns
    -------
    Recognizer
        Fitted, with the file's integer labels.

    Examples
    --------
    >>> import numpy as np
    >>> import facecore as fc
    >>> import cv2
    >>> train, test = fc.make_faces(people=3, shots=4).split(3)
    >>> old = cv2.face.LBPHFaceRecognizer_create()
    >>> old.train(list(train.images), np.repeat([7, 8, 9], 3))
    >>> old.write("trainer.yml")
    >>> fc.from_opencv("trainer.yml").predict(test.images).tolist()
    [7, 8, 9]
    """
    size, stored = None if size is None else check_size(size), _read(Path(path))
    if isinstance(stored, _Histograms):
        return _as_lbph(stored, size)
    if size is None:
        raise ValueError(
            f"{path} is for images of {len(stored.mean):,} pixels, and does not record their "
            "shape. Import it with from_opencv(path, size=(height, width))."
        )
    if prod(size) != len(stored.mean):
        raise ValueError(
            f"{path} is for images of {len(stored.mean):,} pixels, but size={size} has "
            f"{prod(size):,}. Give the (height, width) that it was trained on."
        )
    step = _as_fld(stored, size) if stored.is_fisher else _as_pca(stored, size)
    model = Recognizer([step.__sklearn_clone__(), NearestTemplate()], threshold=stored.threshold)
    records = Records.of(stored.templates, stored.labels, np.tile(_TRAITS, (len(stored.labels), 1)))
    roster = Roster(Chain([Frozen(step)]), [NearestTemplate()], records)
    return model._adopt(size, _roster=roster, crop_=None, detect_=False)


def _as_lbph(stored: _Histograms, size: Size | None) -> Recognizer:
    rows, shape = stored.templates, size or stored.templates.shape[1:]
    step = clone(stored.step).fit(np.zeros((1, *shape), np.float32))
    model = Recognizer(
        [stored.step, NearestTemplate("chi2")], size=size, threshold=stored.threshold
    )
    traits = np.tile(_TRAITS, (len(rows), 1)) if size else traits_of(rows)
    roster = Roster(
        Chain([step]), [NearestTemplate("chi2")], Records.of(rows, stored.labels, traits)
    )
    return model._adopt(shape, _roster=roster, crop_=None, detect_=False)


def _as_pca(stored: _Subspace, size: Size) -> PCA:
    count = len(stored.labels)
    return PCA(len(stored.axes))._adopt(
        size,
        mean_=stored.mean,
        components_=stored.axes,
        explained_variance_=stored.eigenvalues * count / max(count - 1, 1),
        explained_variance_ratio_=stored.eigenvalues / (stored.eigenvalues.sum() or 1),
        n_samples_=count,
        whiten_=False,
    )


def _as_fld(stored: _Subspace, size: Size) -> FLD:
    """The axes are not orthonormal, nor scaled as ours are, and must stay as they came."""
    classes, codes = encode(stored.labels)
    return FLD(len(stored.axes))._adopt(
        size,
        classes_=classes,
        priors_=np.bincount(codes) / len(codes),
        centroids_=group_means(stored.templates, codes),
        mean_=stored.mean,
        components_=stored.axes,
        explained_variance_ratio_=stored.eigenvalues / (stored.eigenvalues.sum() or 1),
        shrinkage_=0.0,
    )


def _read(path: Path) -> _Subspace | _Histograms:
    cv2 = require("cv2", "opencv")
    path.open("rb").close()  # for Python's own error if it is missing
    try:
        # OpenCV's YAML is not standard, so only its own reader will do.
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
        node = storage.getFirstTopLevelNode()
        node = node if node.isMap() else storage.root()  # OpenCV 2 wrote no name above the fields
        return _parse(node) if node.getNode("histograms").empty() else _parse_lbph(node)
    except (cv2.error, SystemError, AttributeError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"{path} is not a whole OpenCV LBPH, Eigenfaces or Fisherfaces model. Write it again "
            "with the trained recognizer's write method."
        ) from error


def _threshold(node: Any) -> float | None:
    """OpenCV reads a missing one as 0, and takes that for none."""
    threshold = node.getNode("threshold").real()
    return threshold if 0 < threshold < sys.float_info.max else None


def _parse_lbph(node: Any) -> _Histograms:
    radius, neighbors, down, across = (
        int(node.getNode(name).real()) for name in ("radius", "neighbors", "grid_y", "grid_x")
    )
    step, stored = OpenCVLBP(radius, neighbors, (down, across)), node.getNode("histograms")
    labels = node.getNode("labels").mat().ravel().astype(np.int64)
    rows = np.array([stored.at(i).mat().ravel() for i in range(stored.size())], np.float32)
    rows *= 2  # as the step's own are
    rows = check_vectors(rows.reshape(len(labels), step._count_out()), "chi2")
    return _Histograms(step, _threshold(node), rows, labels)


def _parse(node: Any) -> _Subspace:
    if node.name() not in ("opencv_eigenfaces", "opencv_fisherfaces"):
        raise ValueError(f"The model is a {node.name()}.")

    def floats(matrix: Any) -> Array:
        return check_finite(np.array(np.atleast_2d(matrix), np.float64, order="C"))

    projections = node.getNode("projections")
    axes = floats(node.getNode("eigenvectors").mat().T)
    labels = node.getNode("labels").mat().ravel().astype(np.int64)
    templates = floats([projections.at(i).mat().ravel() for i in range(projections.size())])
    return _Subspace(
        node.name() == "opencv_fisherfaces",
        _threshold(node),
        floats(node.getNode("mean").mat()).reshape(axes.shape[1]),
        axes,
        floats(node.getNode("eigenvalues").mat()).reshape(len(axes)),
        templates.reshape(len(labels), len(axes)),
        labels,
    )
