"""Label the central face of every LFW photo with MediaPipe's face mesh.

    python mesh.py LFW MESH.npy

It runs in an environment of its own, with `mediapipe==0.10.21`, which needs an older NumPy than
facecore does. The result holds 478 (x, y) for each photo in sorted order, or NaN for no face.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image


def main(folder: str, output: str) -> None:
    from mediapipe.python.solutions.face_mesh import FaceMesh

    paths = sorted(Path(folder).rglob("*.jpg"))
    points = np.full((len(paths), 478, 2), np.nan, np.float32)
    mesh = FaceMesh(
        static_image_mode=True, max_num_faces=3, refine_landmarks=True, min_detection_confidence=0.4
    )
    for index, path in enumerate(paths):
        photo = np.asarray(Image.open(path).convert("RGB"))
        found = mesh.process(photo).multi_face_landmarks or []
        faces = [np.array([(point.x, point.y) for point in face.landmark]) for face in found]
        if faces:
            central = min(faces, key=lambda face: np.linalg.norm(face.mean(axis=0) - 0.5))
            points[index] = central * photo.shape[1::-1] - 0.5
    np.save(output, points)


if __name__ == "__main__":
    main(*sys.argv[1:])
