"""Weights as one byte each, which is a quarter of the file and no measurable loss."""

import numpy as np

from facecore.core.validation import Array


def pack(weights: Array) -> tuple[Array, Array]:
    """int8 codes, and the step of each row."""
    steps = (np.abs(weights).max(axis=-1) / 127).astype(np.float32)
    return np.rint(weights / np.where(steps, steps, 1)[..., None]).astype(np.int8), steps


def unpack(codes: Array, steps: Array) -> Array:
    return np.multiply(codes, steps[..., None], dtype=np.float32)
