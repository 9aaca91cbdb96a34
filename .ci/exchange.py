"""`exchange.py save FOLDER NAME` saves models, and `check` opens those of every name."""

import sys
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc


def save(own):
    own.mkdir(parents=True)
    faces = fc.make_faces(people=6, shots=4, size=(40, 32))
    names = [f"Zoë {label}" for label in faces.labels]
    probes, rows = faces.images[1::4] // 2 + 40, np.random.default_rng(0).random((70, 131))
    np.savez(own / "probes.npz", images=probes, rows=rows[:10])
    for make in (fc.Recognizer, fc.fisherfaces, fc.pca_svm, fc.lbph):
        model = make().fit(faces.images, names)
        model.save(own / f"{make.__name__}.model")
        distances = [match.distance for match in model.identify(probes)]
        np.savez(own / f"{make.__name__}.npz", labels=model.predict(probes), distances=distances)
    for metric in ("euclidean", "cosine", "manhattan", "chi2"):
        model = fc.NearestTemplate(metric).fit(rows[10:], range(60))
        model.save(own / f"{metric}.gallery")
        np.save(own / f"{metric}.npy", model.kneighbors(rows[:10], 3))


def check(own):
    for other in sorted(own.parent.iterdir()):
        probes = np.load(other / "probes.npz")
        for path in other.glob("*.model"):
            model, saved = fc.load(path), np.load(path.with_suffix(".npz"))
            distances = [match.distance for match in model.identify(probes["images"])]
            assert_array_equal(model.predict(probes["images"]), saved["labels"], err_msg=str(path))
            assert_allclose(distances, saved["distances"], 2e-3, 1e-4, err_msg=str(path))
        for path in other.glob("*.gallery"):  # exact distances agree to the last bit
            found = fc.load(path).kneighbors(probes["rows"], 3)
            assert_array_equal(found, np.load(path.with_suffix(".npy")), err_msg=str(path))
        print(f"The models of {other.name} answer alike in {own.name}.")


action, folder, name = sys.argv[1:]
{"save": save, "check": check}[action](Path(folder, name))
