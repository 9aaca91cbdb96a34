"""Small windows on images, each shifted, turned and stretched in its own way."""
import numpy as np

from facecore._kernels.image.filters cimport ImageJob, Plane
from facecore._kernels.runtime.dispatch cimport PLANE_PADDING, active_loops
from facecore._kernels.runtime.matrix cimport slot, stored_row
from facecore._kernels.runtime.pool cimport round_up


cdef class Sampling(ImageJob):
    cdef const float[:, :, ::1] frames
    cdef float[:, ::1] offsets  # of each pixel from the patch's middle: across, then down
    cdef Py_ssize_t area

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef Plane image = self.load(index, <float*>slot(self.planes, worker))
        cdef float* out = <float*>stored_row(self.out, index)
        cdef Py_ssize_t patch
        for patch in range(self.frames.shape[1]):
            active_loops().sample_points(
                image.data, image.rows, image.columns, image.stride, &self.frames[index, patch, 0],
                &self.offsets[0, 0], &self.offsets[1, 0], self.area, out + patch * self.area,
            )


def sample_patches(images, frames, Py_ssize_t side):
    """(n, patches, side, side) bilinear samples of (n, h, w) images, whose edges repeat outwards.

    `frames` is (n, patches, 3) complex: a patch's middle as x + iy, then the steps in the image for
    one of its pixels to the right and one down.
    """
    cdef Sampling job = Sampling(images)
    if frames.shape[::2] != (len(images), 3) or side < 1 or not frames.size:
        raise ValueError(f"Frames of shape {frames.shape} do not fit {len(images)} images.")
    if not (2 <= job.height <= 4096 and 2 <= job.width <= 4096):
        raise ValueError("Patches come from images of 2 to 4,096 pixels a side.")
    job.frames, job.area = np.ascontiguousarray(frames, np.complex64).view(np.float32), side * side
    job.offsets = np.zeros((2, round_up(job.area, PLANE_PADDING)), np.float32)
    cdef Py_ssize_t row, column
    for row in range(side):
        for column in range(side):
            job.offsets[0, row * side + column] = column - (side - 1) / 2.0
            job.offsets[1, row * side + column] = row - (side - 1) / 2.0
    cost = 1 + 32.0 * frames.shape[1] * job.area / job.images.columns
    return job.map((frames.shape[1], side, side), 1, cost)
