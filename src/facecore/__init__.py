"""Subspace face recognition: Eigenfaces, Fisherfaces and a one-vs-one SVM."""

from facecore.core.config import show_config
from facecore.core.errors import ConvergenceWarning, NotFittedError
from facecore.core.model_file import load
from facecore.core.threads import get_num_threads, set_num_threads
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.pca import PCA
from facecore.estimators.scaler import Scaler
from facecore.estimators.svc import SVC
