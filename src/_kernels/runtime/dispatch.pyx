"""The choice of instruction set: the best that runs here, unless FACECORE_SIMD names another."""
import os

cdef const Loops* levels[MAX_LEVELS]
cdef int supported[MAX_LEVELS]
cdef int level_count = list_levels(levels, supported)
cdef const Loops* active = levels[0]


cdef const Loops* active_loops() noexcept nogil:
    return active


def compiled_levels():
    return [levels[i].name.decode() for i in range(level_count)]


def supported_levels():
    return [name for i, name in enumerate(compiled_levels()) if supported[i]]


def get_level():
    return active.name.decode()


def set_level(name):
    global active
    if name not in supported_levels():
        raise ValueError(
            f"The instruction set {name!r} does not run here. "
            f"Unset FACECORE_SIMD, or choose from {supported_levels()}."
        )
    active = levels[<int>compiled_levels().index(name)]


set_level(os.environ.get("FACECORE_SIMD") or supported_levels().pop())
