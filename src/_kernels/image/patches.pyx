"""Small windows on images, each shifted, turned and stretched in its own way."""
import numpy as np

from facecore._kernels.image.filters cimport ImageJob, Plane
from facecore._kernels.runtime.matrix cimport slot, stored_row


cdef inline float within(float value, float last) noexcept nogil:
    """Clamps, and takes NaN to 0, so that no frame can reach outside the image."""
    value = value if value > 0 else 0
    return value if value < last else last


cdef void sample(Plane image, const float* frame, int side, float* out) noexcept nogil:
    # Just short of the last pixel, so that its neighbour exists.
    cdef float last_x = image.columns - 1.001, last_y = image.rows - 1.001
    cdef float middle = (side - 1) * 0.5
    cdef float row_x, row_y, x, y, upper, lower
    cdef const float* corner
    cdef int row, column
    for row in range(side):
        row_x = frame[0] - middle * frame[2] + (row - middle) * frame[4]
        row_y = frame[1] - middle * frame[3] + (row - middle) * frame[5]
        for column in range(side):
            x = within(row_x + column * frame[2], last_x)
            y = within(row_y + column * frame[3], last_y)
            corner = image.data + <int>y * image.stride + <int>x
            x -= <int>x
            upper = corner[0] + x * (corner[1] - corner[0])
            lower = corner[image.stride] + x * (corner[image.stride + 1] - corner[image.stride])
            out[row * side + column] = upper + (y - <int>y) * (lower - upper)


cdef class Sampling(ImageJob):
    cdef const float[:, :, ::1] frames
    cdef int side

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef Plane image = self.load(index, <float*>slot(self.planes, worker))
        cdef float* out = <float*>stored_row(self.out, index)
        cdef Py_ssize_t patch
        for patch in range(self.frames.shape[1]):
            sample(image, &self.frames[index, patch, 0], self.side,
                   out + patch * self.side * self.side)


def sample_patches(images, frames, int side):
    """(n, patches, side, side) bilinear samples of (n, h, w) images, whose edges repeat outwards.

    `frames` is (n, patches, 3) complex: a patch's middle as x + iy, then the steps in the image for
    one of its pixels to the right and one down.
    """
    cdef Sampling job = Sampling(images)
    if frames.shape[::2] != (len(images), 3) or side < 1 or not frames.size:
        raise ValueError(f"Frames of shape {frames.shape} do not fit {len(images)} images.")
    if not (2 <= job.height <= 4096 and 2 <= job.width <= 4096):
        raise ValueError("Patches come from images of 2 to 4,096 pixels a side.")
    job.frames, job.side = np.ascontiguousarray(frames, np.complex64).view(np.float32), side
    pixels = frames.shape[1] * side * side
    return job.map((frames.shape[1], side, side), 1, 1 + 64.0 * pixels / job.images.columns)
