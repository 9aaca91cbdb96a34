"""The fixed rows, each with the ratio that it has to reach."""

import numpy as np

import facecore as fc
from benchmarks import workloads as data
from benchmarks.case import Case
from benchmarks.operations import (
    baselines,
    experiments,
    neighbours,
    photos,
    recognizers,
    subspace,
    svm,
)
from facecore.recognition.records import order_of


def _svc_predict():
    X, y = data.whitened("yaleb", 150)
    return X, y, {"C": 10}, X[:2000]


def _svc_many():
    X, y = data.classes(1000, 3, 64, 11)
    return X, y, {"C": 10}, X[:1] + 0.5


def _svc_linear():
    return *data.classes(2, 10_000, 50, 1.5), {"C": 1, "kernel": "linear"}


def _small_gallery(templates):
    return lambda: (*data.gallery(templates, 128, 1), "euclidean", 1)


def _kernel_pca_rows():
    """Resized as floats, so that they are not whole numbers."""
    images = fc.resize_images(data.faces("yaleb")[0].astype(np.float32), (96, 84))
    return images.reshape(len(images), -1), 150


def _halves(name, count):
    X, y = data.whitened(name, count)
    return X[::2], y[::2], X[1::2]


def _baselines():
    """No ratio is set against plain NumPy but that it must not be quicker."""
    rows = [
        ("2dpca-orl", baselines.TWO_D_PCA, lambda: (data.orl_first_five()[0], 8)),
        ("2dpca-yaleb", baselines.TWO_D_PCA, lambda: (data.faces("yaleb")[0], 20)),
        ("lpp-orl", baselines.LPP_FIT, lambda: (data.pixels("orl"), data.orl_first_five()[1])),
        ("lpp-yaleb", baselines.LPP_FIT, lambda: data.resized("yaleb", (32, 32))),
        ("plda-orl", baselines.PLDA_FIT, lambda: data.whitened("orl", 100)),
        ("plda-embeddings", baselines.PLDA_FIT, lambda: data.embeddings(25_000, 4, 1)[:2]),
        ("crc-orl", baselines.CRC_FIT_PREDICT, lambda: _halves("orl", 100)),
        ("crc-yaleb", baselines.CRC_FIT_PREDICT, lambda: _halves("yaleb", 300)),
    ]
    return [Case(name, operation, inputs, {"NumPy": 1}) for name, operation, inputs in rows]


def _targets(operation, ratios):
    """A ratio to the fastest library, perhaps one to NumPy, and none to an approximate peer."""
    approximate = [name for name in operation.contenders if name.endswith("approximate")]
    return dict(zip(("libraries", "NumPy"), ratios, strict=False)) | dict.fromkeys(approximate)


def _orl_as_learned():
    """In the order in which a recognizer learns, since a sigmoid SVC's result depends on it."""
    images, labels = data.faces("orl")
    order = order_of(images.reshape(len(images), -1))
    return images[order], labels[order]


def _on_orl(method):
    return lambda: (method, *data.orl_first_five())


def cases(seed):
    pca, fit, search = subspace.PCA_FIT_WITH_NUMPY, svm.SVC_FIT, neighbours.SEARCH
    gammas = np.random.default_rng(0).uniform(0.001, 1, 50)
    rows = [
        ("pca-orl", pca, lambda: (data.pixels("orl"), 71), 10, 1.5),
        ("pca-yaleb", pca, lambda: (data.pixels("yaleb"), 150), 10, 3),
        ("pca-float", pca, lambda: (np.sqrt(data.pixels("yaleb"), dtype="f"), 150), 4, 1.2),
        ("pca-tall", pca, lambda: (data.crops(100_000, 32), 100), 3, 3),
        ("pca-full", pca, lambda: (data.matrix(3000, 4096, "uint8", False), 2999), 3, 1),
        ("kernel-pca", baselines.KERNEL_PCA, _kernel_pca_rows, 3),
        ("kernel-pca-orl", baselines.KERNEL_PCA, lambda: (data.pixels("orl"), 71), 3),
        ("kernel-project", baselines.KERNEL_PROJECT, lambda: (data.pixels("yaleb"), 150), 3),
        ("fld", subspace.FLD_FIT, lambda: data.resized("yaleb", (48, 42)), 5),
        ("fld-wide", subspace.FLD_FIT, lambda: data.resized("yaleb", (96, 84)), 5),
        ("project", subspace.PROJECT_WITH_NUMPY, lambda: (data.pixels("yaleb"), 150), 2, 1.2),
        ("nearest-batch", search, lambda: (*data.gallery(100_000, 128, 1000), "euclidean", 1), 3),
        ("nearest-one", search, lambda: (*data.gallery(1_000_000, 128, 1), "euclidean", 1), 2),
        ("nearest-small", search, _small_gallery(1000), 2.5),
        ("nearest-small-3000", search, _small_gallery(3000), 2.5),
        ("nearest-remove", neighbours.REMOVE, lambda: data.gallery(1_000_000, 128, 10), 5),
        ("svc-orl", fit, lambda: (*data.whitened("orl", 30), {"C": 10}), 5),
        ("svc-yaleb", fit, lambda: (*data.whitened("yaleb", 150), {"C": 10}), 5),
        ("svc-500", fit, lambda: (*data.classes(500, 20, 64, 11), {"C": 10}), 10),
        ("svc-binary", fit, lambda: (*data.classes(2, 10_000, 50, 1.5), {"C": 10}), 5),
        ("svc-linear", svm.LINEAR_FIT, _svc_linear, 3),
        ("svc-predict", svm.SVC_PREDICT, _svc_predict, 10),
        ("svc-many", svm.SVC_PREDICT, _svc_many, 10),
        ("search", svm.PARAMETER_SEARCH, lambda: (*_orl_as_learned(), gammas), 6),
        ("leave-one-out", experiments.LEAVE_ONE_OUT, lambda: data.faces("orl"), 4),
        ("table", experiments.TABLE, lambda: data.faces("orl"), 5),
        ("eigenfaces-fit", recognizers.TRAIN, _on_orl("eigenfaces"), 5),
        ("fisherfaces-fit", recognizers.TRAIN, _on_orl("fisherfaces"), 5),
        ("eigenfaces-one", recognizers.NAME_ONE, _on_orl("eigenfaces"), 3),
        ("lbph-one", recognizers.NAME_ONE, _on_orl("lbph"), 5),
        ("lbph-import-one", recognizers.IMPORTED_ONE, data.orl_first_five, 5),
        ("default-fit", recognizers.DEFAULT_FIT, lambda: data.generated(800, 5), 1),
        ("top-people", recognizers.TOP_PEOPLE, lambda: data.embeddings(250_000, 4, 50), 2),
        ("model-load", recognizers.LOAD, _on_orl("eigenfaces"), 10),
    ]
    reading = Case(
        "read-yaleb", recognizers.READ_FOLDER, lambda: (data.data_folder("yaleb"),), {"Pillow": 1.5}
    )
    return [
        *(
            Case(name, operation, inputs, _targets(operation, ratios))
            for name, operation, inputs, *ratios in rows
        ),
        *_baselines(),
        reading,
        Case("photo-one", photos.PHOTO_TO_NAME, data.news_photos, {"OpenCV": 2, "dlib": 8}),
    ]
