"""The classic methods, each as a `Recognizer`."""

from typing import Any

from facecore.estimators.fld import FLD
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.pca import PCA
from facecore.estimators.scaler import Scaler
from facecore.estimators.svc import SVC
from facecore.features.lbp import LBP
from facecore.recognition.recognizer import Recognizer


def eigenfaces(n_components: float | None = 0.9) -> Recognizer:
    """PCA, then the nearest template by Euclidean distance (Turk and Pentland, 1991)."""
    return Recognizer([PCA(n_components), NearestTemplate()])


def fisherfaces(
    metric: str = "auto", *, n_components: float | None = None, shrinkage: float | str = "auto"
) -> Recognizer:
    """PCA, FLD, then the nearest template (Belhumeur, Hespanha and Kriegman, 1997).

    The textbook method is `metric="euclidean"`, `shrinkage=0`, and as `n_components` the number of
    images less the number of people.
    """
    return Recognizer([PCA(n_components), FLD(shrinkage=shrinkage), NearestTemplate(metric)])


def pca_svm(n_components: float | None = 30, **svc_options: Any) -> Recognizer:
    """PCA, standard scaling, then an `SVC` with these options."""
    # With a Gaussian kernel or without balancing, whoever has most images wins most votes.
    defaults: dict[str, Any] = {"C": 10.0, "kernel": "sigmoid", "class_weight": "balanced"}
    return Recognizer([PCA(n_components), Scaler(), SVC(**(defaults | svc_options))])


def lbph(radius: int = 2, grid: int | tuple[int, int] = 8) -> Recognizer:
    """LBP histograms, then the nearest template by chi-square (Ahonen et al., 2006)."""
    return Recognizer([LBP(radius, grid=grid), NearestTemplate("chi2")])
