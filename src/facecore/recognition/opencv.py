"""Importing the Eigenfaces and Fisherfaces models that `cv2.face` writes."""

import sys
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore.core.extras import require
from facecore.core.labels import encode
from facecore.core.validation import Array, check_finite
from facecore.data.arguments import Size, check_size
from facecore.estimators.fld import FLD
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.pca import PCA
from facecore.features.frozen import Frozen
from facecore.recognition.chain import Chain
from facecore.recognition.recognizer import Recognizer
from facecore.recognition.records import Records
from facecore.recognition.roster import Roster

# The file holds no images. This is the peak, smoothness and contrast of faces at any usual size.
_TRAITS = (255.0, 0.8, 50.0)


class _Subspace(NamedTuple):
    is_fisher: bool
    threshold: float
    mean: Array
    axes: Array
    eigenvalues: Array
    templates: Array
    labels: Array


def from_opencv(path: str | PathLike[str], *, size: Size) -> Recognizer:
    """An OpenCV Eigenfaces or Fisherfaces file (YAML or XML) as a fitted `Recognizer`.

    It gives OpenCV's labels and distances. The file does not record the images' (height, width),
    so `size` must. Its threshold is kept if it has one; otherwise one is calibrated.
    """
    size, stored = check_size(size), _read(Path(path))
    if prod(size) != len(stored.mean):
        raise ValueError(
            f"{path} is for images of {len(stored.mean):,} pixels, but size={size} has "
            f"{prod(size):,}. Give the (height, width) that it was trained on."
        )
    step = _as_fld(stored, size) if stored.is_fisher else _as_pca(stored, size)
    has_threshold = stored.threshold < sys.float_info.max
    model = Recognizer(
        [step.__sklearn_clone__(), NearestTemplate()],
        threshold=stored.threshold if has_threshold else None,
    )
    records = Records.of(stored.templates, stored.labels, np.tile(_TRAITS, (len(stored.labels), 1)))
    roster = Roster(Chain([Frozen(step)]), [NearestTemplate()], records)
    return model._adopt(size, _roster=roster, crop_=None, detect_=False)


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


def _read(path: Path) -> _Subspace:
    cv2 = require("cv2", "opencv")
    path.open("rb").close()  # for Python's own error if it is missing
    try:
        # OpenCV's YAML is not standard, so only its own reader will do.
        storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
        return _parse(storage.getFirstTopLevelNode())
    except (cv2.error, SystemError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(
            f"{path} is not a whole OpenCV Eigenfaces or Fisherfaces model. Write it again with "
            "the recognizer's write method. An LBPH model cannot be imported: train fc.lbph()."
        ) from error


def _parse(node: Any) -> _Subspace:
    if node.name() not in ("opencv_eigenfaces", "opencv_fisherfaces"):
        raise ValueError(f"The model is a {node.name()}.")

    def floats(matrix: Any) -> Array:
        return check_finite(np.array(np.atleast_2d(matrix), np.float64, order="C"))

    projections, threshold = node.getNode("projections"), node.getNode("threshold")
    axes = floats(node.getNode("eigenvectors").mat().T)
    labels = node.getNode("labels").mat().ravel().astype(np.int64)
    templates = floats([projections.at(i).mat().ravel() for i in range(projections.size())])
    return _Subspace(
        node.name() == "opencv_fisherfaces",
        sys.float_info.max if threshold.empty() else threshold.real(),
        floats(node.getNode("mean").mat()).reshape(axes.shape[1]),
        axes,
        floats(node.getNode("eigenvalues").mat()).reshape(len(axes)),
        templates.reshape(len(labels), len(axes)),
        labels,
    )
