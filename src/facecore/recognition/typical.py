"""Noticing images that are unlike the enrolled ones: on another scale, blank, or noise."""

from dataclasses import dataclass

import numpy as np

from facecore.core.validation import Array, check_finite, native_blocks

# Bytes and floats in 0..1 differ by 255; no two photos at one scale differ by this much.
_SCALE_MISMATCH = 32
# Faces from 32 pixels up measure 0.7 or more, and embeddings and noise about 0.
_SMOOTHNESS_OF_PICTURES = 0.3
# Of the peak, so 2.5 grey levels. In Yale B only the seven failed frames have less.
_LEAST_CONTRAST = 0.01
_LINES = 16  # of an image that are enough to measure it


def traits_of(images: Array) -> Array:
    """For each image, as (n, 3): its peak, its smoothness and its contrast.

    Smoothness is the correlation of each pixel with the next, and contrast their deviation.
    """
    traits = np.empty((len(images), 3))
    start, stride = 0, max(1, images.shape[1] // _LINES) if images.ndim == 3 else 1
    for block in native_blocks(images, 1 << 20):
        peak, smoothness, contrast = traits[start : start + len(block)].T
        start, rows = start + len(block), block.reshape(len(block), -1)
        peak[:] = 255 if images.dtype == np.uint8 else np.abs(check_finite(rows)).max(axis=1)
        rows = block[:, ::stride].reshape(len(block), -1)
        rows = rows - rows[:, :1].astype(np.result_type(rows, np.float32))
        rows -= rows.mean(axis=1, keepdims=True)
        squares = np.vecdot(rows, rows)
        smoothness[:] = np.vecdot(rows[:, 1:], rows[:, :-1]) / np.maximum(squares, 1e-30)
        contrast[:] = np.sqrt(squares / rows.shape[1])
    return traits


@dataclass(frozen=True)
class Typical:
    """What the enrolled images are like."""

    peak: float
    smoothness: float

    @classmethod
    def of(cls, traits: Array) -> "Typical":
        if not len(traits):
            return cls(0, 0)
        return cls(float(traits[:, 0].max()), float(np.median(traits[:, 1])))

    @property
    def is_picture(self) -> bool:
        return self.smoothness >= _SMOOTHNESS_OF_PICTURES

    def resembles(self, traits: Array, are_images: bool) -> Array:
        """False for noise and blanks, which the steps can place anywhere, even near someone."""
        _, smoothness, contrast = traits.T
        has_contrast = contrast > _LEAST_CONTRAST * self.peak
        if self.is_picture:
            return has_contrast & (smoothness > self.smoothness / 2)
        return has_contrast | (not are_images)


def check_scale(images: Array, peak: float) -> None:
    """Refuse images on another scale than enrolled ones that reach `peak`."""
    if not peak or (images.dtype == np.uint8 and _SCALE_MISMATCH * peak >= 255):
        return
    peaks = traits_of(images)[:, 0]
    is_odd = peaks > _SCALE_MISMATCH * peak
    # Nothing is commonly scaled below 0..1, and a nearly black photo is still whole numbers.
    for index in np.flatnonzero((peaks < peak / _SCALE_MISMATCH) & (peak > 2)):
        is_odd[index] = np.any(images[index] % 1)
    if is_odd.any():
        raise ValueError(
            f"The model was trained on values up to {peak:g}, but those of {images.dtype} "
            f"image {is_odd.argmax()} reach {peaks[is_odd][0]:g}. Scale it as the training "
            "images were (0..255 or 0..1)."
        )
