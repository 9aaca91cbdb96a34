"""The image steps against the same steps written with OpenCV or scikit-image."""

import numpy as np

import facecore as fc
from benchmarks.case import Operation, as_is, close


def _ours(step):
    return lambda images: (lambda: step.transform(images), as_is)


def _each(make):
    def contender(images):
        process = make()
        return lambda: [process(image) for image in images], as_is

    return contender


def _equalize():
    import cv2

    return cv2.equalizeHist


def _tan_triggs():
    import cv2

    lifted = np.arange(256, dtype=np.float32) ** 0.2

    def process(image):
        image = cv2.LUT(image, lifted)
        inner, outer = (
            cv2.GaussianBlur(image, (6 * s + 1,) * 2, s, borderType=cv2.BORDER_REPLICATE)
            for s in (1, 2)
        )
        detail = inner - outer
        powers = np.abs(detail) ** np.float32(0.1)
        scale = np.minimum(powers, powers.mean() * 10**0.1).mean() ** 10
        return 10 * np.tanh(detail / (10 * scale))

    return process


def _lbp_opencv(images):
    import cv2

    model, labels = cv2.face.LBPHFaceRecognizer_create(), np.zeros(len(images), np.int32)
    return lambda: model.train(list(images), labels), lambda _: _cell_totals(model.getHistograms())


def _lbp_skimage(images):
    from skimage.feature import local_binary_pattern

    rows, columns = (np.arange(size) * 8 // size for size in images.shape[1:])
    cells = 256 * (8 * rows[:, None] + columns)

    def histograms(image):
        counts = np.bincount(
            (cells + local_binary_pattern(image, 8, 1).astype(int)).ravel(), minlength=64 * 256
        )
        return counts.reshape(64, 256) / counts.reshape(64, 256).sum(axis=1, keepdims=True)

    return lambda: [histograms(image) for image in images], _cell_totals


def _cell_totals(histograms):
    """The libraries sample the ring differently, so only the layout can be compared."""
    return np.reshape(histograms, (-1, 256)).sum(axis=1)


def _gabor():
    """Only the filtering and the magnitudes; facecore also normalises and pools them."""
    import cv2

    kernels = [
        [
            cv2.getGaborKernel(
                (2 * int(np.ceil(1.8 * length)) + 1,) * 2,
                0.6 * length,
                angle,
                length,
                1,
                phase,
                cv2.CV_32F,
            )
            for phase in (0, np.pi / 2)
        ]
        for length in (3, 4.5, 7, 11)
        for angle in np.arange(8) * np.pi / 8
    ]
    return lambda image: [
        cv2.magnitude(*(cv2.filter2D(image, cv2.CV_32F, part) for part in pair))[0, 0]
        for pair in kernels
    ]


EQUALIZE = Operation({"facecore": _ours(fc.Equalize()), "OpenCV": _each(_equalize)}, np.array_equal)
TAN_TRIGGS = Operation(
    {"facecore": _ours(fc.TanTriggs()), "OpenCV": _each(_tan_triggs)}, close(0.05)
)
LBP = Operation(
    {
        "facecore": lambda images: (_ours(fc.LBP(uniform=False))(images)[0], _cell_totals),
        "OpenCV": _lbp_opencv,
        "scikit-image": _lbp_skimage,
    },
    close(1e-4),
)
GABOR = Operation(
    {"facecore": _ours(fc.Gabor()), "OpenCV": _each(_gabor)},
    lambda ours, theirs: len(ours) == len(theirs),
)
