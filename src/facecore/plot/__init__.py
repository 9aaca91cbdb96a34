"""Figures. Each draws on `ax`, or on a new figure unknown to pyplot, and returns the figure."""

from facecore.plot.basis import eigenfaces, fisherfaces, mean_face, spectrum
from facecore.plot.curves import cmc, det, open_set, roc
from facecore.plot.dimensions import accuracy_by_dimension
from facecore.plot.mistakes import confusion_matrix, wrong_matches
from facecore.plot.rebuilding import reconstruction, reconstruction_error
from facecore.plot.separation import fisher_axes
from facecore.plot.tuning import search_scores

__all__ = [
    "accuracy_by_dimension",
    "cmc",
    "confusion_matrix",
    "det",
    "eigenfaces",
    "fisher_axes",
    "fisherfaces",
    "mean_face",
    "open_set",
    "reconstruction",
    "reconstruction_error",
    "roc",
    "search_scores",
    "spectrum",
    "wrong_matches",
]
