"""Subspace face recognition: Eigenfaces, Fisherfaces and a one-vs-one SVM."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from facecore.core.config import show_config
from facecore.core.errors import CalibrationWarning, ConvergenceWarning, InputError, NotFittedError
from facecore.core.model_file import edit, load
from facecore.core.threads import get_num_threads, set_num_threads
from facecore.data import (
    DEFAULT_EXCLUDE,
    Face,
    Faces,
    align_face,
    fetch_orl,
    find_faces,
    iter_faces,
    load_faces,
    make_faces,
    read_images,
    resize_images,
)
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
from facecore.estimators.wccn import WCCN
from facecore.evaluation.comparison import Comparison, compare_methods
from facecore.evaluation.evaluate import evaluate
from facecore.evaluation.metrics import Evaluation
from facecore.evaluation.pairs import PairEvaluation, evaluate_pairs
from facecore.evaluation.search import Search, search
from facecore.evaluation.splits import kfold, random_splits
from facecore.features.concatenate import Concatenate
from facecore.features.frozen import Frozen
from facecore.features.gabor import Gabor
from facecore.features.hog import HOG
from facecore.features.illumination import Equalize, TanTriggs
from facecore.features.lbp import LBP
from facecore.features.quantize import Quantize
from facecore.features.resize import Resize
from facecore.photos.embedding import FaceEmbedding
from facecore.photos.landmarks import Landmarks
from facecore.photos.pretrained import pretrained_embedding
from facecore.recognition.match import Candidate, Match
from facecore.recognition.opencv import from_opencv
from facecore.recognition.recipes import eigenfaces, fisherfaces, lbph, pca_svm
from facecore.recognition.recognizer import Recognizer
from facecore.recognition.verdict import Verdict, compare

__all__ = [
    "CRC",
    "DEFAULT_EXCLUDE",
    "FLD",
    "HOG",
    "LBP",
    "LPP",
    "PCA",
    "PLDA",
    "SVC",
    "WCCN",
    "CalibrationWarning",
    "Candidate",
    "Comparison",
    "Concatenate",
    "ConvergenceWarning",
    "Equalize",
    "Evaluation",
    "Face",
    "FaceEmbedding",
    "Faces",
    "Frozen",
    "Gabor",
    "InputError",
    "KernelPCA",
    "Landmarks",
    "Match",
    "NearestTemplate",
    "NotFittedError",
    "PairEvaluation",
    "Quantize",
    "Recognizer",
    "Resize",
    "Scaler",
    "Search",
    "TanTriggs",
    "TwoDPCA",
    "Verdict",
    "align_face",
    "compare",
    "compare_methods",
    "edit",
    "eigenfaces",
    "evaluate",
    "evaluate_pairs",
    "fetch_orl",
    "find_faces",
    "fisherfaces",
    "from_opencv",
    "get_num_threads",
    "iter_faces",
    "kfold",
    "lbph",
    "load",
    "load_faces",
    "make_faces",
    "pca_svm",
    "pretrained_embedding",
    "random_splits",
    "read_images",
    "resize_images",
    "search",
    "set_num_threads",
    "show_config",
]

if TYPE_CHECKING:
    from facecore import plot as plot

    __version__: str
else:

    def __getattr__(name: str) -> Any:
        """Both of these are slow to import."""
        if name == "plot":
            return import_module("facecore.plot")
        if name == "__version__":
            return import_module("importlib.metadata").version("facecore")
        raise AttributeError(f"module 'facecore' has no attribute {name!r}")
