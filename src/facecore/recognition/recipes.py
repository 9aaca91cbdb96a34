"""The classic methods, each as a `Recognizer`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from facecore.estimators.crc import CRC
from facecore.estimators.fld import FLD
from facecore.estimators.kernel_pca import KernelPCA
from facecore.estimators.lpp import LPP
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.pca import PCA
from facecore.estimators.plda import PLDA
from facecore.estimators.scaler import Scaler
from facecore.estimators.svc import SVC
from facecore.estimators.two_d_pca import TwoDPCA
from facecore.features.lbp import LBP
from facecore.recognition.recognizer import Recognizer


def eigenfaces(
    n_components: float | None = 0.9, *, metric: str = "euclidean", drop_first: int = 0
) -> Recognizer:
    """PCA, then the nearest template (Turk and Pentland, 1991).

    Parameters
    ----------
    n_components : int, float or None, default 0.9
        The number of principal axes, or their share of the variance.
    metric : str, default "euclidean"
        Or "mahalanobis", "cosine" or "manhattan".
    drop_first : int, default 0
        Leave out this many of the strongest eigenfaces, which mostly follow the lighting.

    Returns
    -------
    Recognizer
        Unfitted.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=8, shots=6, size=(56, 46)).split(5)
    >>> fc.eigenfaces().fit(train).score(test) > 0.7
    True
    """
    # On whitened axes Euclidean distance is Mahalanobis's, and the threshold can be measured in it.
    whiten = metric == "mahalanobis"
    pca = PCA(n_components, whiten=whiten, drop_first=drop_first)
    return Recognizer([pca, NearestTemplate("euclidean" if whiten else metric)])


def fisherfaces(
    metric: str = "auto", *, n_components: float | None = None, shrinkage: float | str = "auto"
) -> Recognizer:
    """PCA, FLD, then the nearest template (Belhumeur, Hespanha and Kriegman, 1997).

    Parameters
    ----------
    metric : str, default "auto"
        As for `NearestTemplate`. "auto" is cosine, or Euclidean without shrinkage.
    n_components : int, float or None, default None
        The number of principal axes, or their share of the variance.
    shrinkage : float or "auto", default "auto"
        As for `FLD`. 0 is the textbook method, which for n images of c people keeps at most
        n - c principal axes.

    Returns
    -------
    Recognizer
        Unfitted.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=8, shots=6, size=(56, 46)).split(5)
    >>> fc.fisherfaces().fit(train).score(test) > 0.7
    True
    """
    is_textbook = shrinkage in (0, None)
    nearest = NearestTemplate("euclidean" if is_textbook and metric == "auto" else metric)
    return Recognizer([PCA(n_components), FLD(shrinkage=shrinkage, textbook=is_textbook), nearest])


def pca_svm(n_components: float | None = 30, **svc_options: Any) -> Recognizer:
    """PCA, standard scaling, then an `SVC`.

    Parameters
    ----------
    n_components : int, float or None, default 30
        The number of principal axes, or their share of the variance.
    **svc_options
        Passed to `SVC`. Here the defaults are `C=10`, `kernel="sigmoid"` and
        `class_weight="balanced"`.

    Returns
    -------
    Recognizer
        Unfitted.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=8, shots=6, size=(56, 46)).split(5)
    >>> fc.pca_svm().fit(train).score(test) > 0.7
    True
    """
    # With a Gaussian kernel or without balancing, whoever has most images wins most votes.
    defaults: dict[str, Any] = {"C": 10.0, "kernel": "sigmoid", "class_weight": "balanced"}
    return Recognizer([PCA(n_components), Scaler(), SVC(**(defaults | svc_options))])


def lbph(radius: int = 2, grid: int | tuple[int, int] = 8) -> Recognizer:
    """LBP histograms, then the nearest template by chi-square (Ahonen et al., 2006).

    Parameters
    ----------
    radius : int, default 2
        As for `LBP`.
    grid : int or (int, int), default 8
        Cells down and across.

    Returns
    -------
    Recognizer
        Unfitted.

    Examples
    --------
    >>> import facecore as fc
    >>> train, test = fc.make_faces(people=8, shots=6, size=(56, 46)).split(5)
    >>> fc.lbph().fit(train).score(test) > 0.7
    True
    """
    return Recognizer([LBP(radius, grid=grid), NearestTemplate("chi2")])


METHODS: dict[str, Callable[[], Recognizer]] = {
    "default": Recognizer,
    "eigenfaces": eigenfaces,
    "eigenfaces-drop3": partial(eigenfaces, drop_first=3),
    "mahalanobis": partial(eigenfaces, metric="mahalanobis"),
    "knn": lambda: Recognizer([PCA(0.9), NearestTemplate(n_neighbors=3, break_ties=True)]),
    "kpca": lambda: Recognizer([KernelPCA(300), NearestTemplate()]),
    "2dpca": lambda: Recognizer([TwoDPCA(8), NearestTemplate()]),
    "fisherfaces": fisherfaces,
    "fisherfaces-textbook": partial(fisherfaces, shrinkage=0),
    "lpp": lambda: Recognizer([LPP(), NearestTemplate("auto")]),
    "plda": lambda: Recognizer([PLDA(), NearestTemplate("auto")]),
    "crc": lambda: Recognizer([CRC(n_components=300)]),
    "svm": pca_svm,
    "lbph": lbph,
}
