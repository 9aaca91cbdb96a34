"""Faces from folders, archives, lists, photos and the generator."""

from facecore.data.alignment import align_face
from facecore.data.datasets import fetch_orl
from facecore.data.detection import Face, find_faces
from facecore.data.faces import Faces, Skipped
from facecore.data.images import read_images, resize_images
from facecore.data.loading import DEFAULT_EXCLUDE, iter_faces, load_faces
from facecore.data.synthetic import make_faces

__all__ = [
    "DEFAULT_EXCLUDE",
    "Face",
    "Faces",
    "Skipped",
    "align_face",
    "fetch_orl",
    "find_faces",
    "iter_faces",
    "load_faces",
    "make_faces",
    "read_images",
    "resize_images",
]
