import platform

import pytest

from facecore._kernels.runtime import dispatch

LEVELS = {
    ("x86_64", "amd64"): ["portable", "avx2", "avxvnni", "avx512vnni"],
    ("aarch64", "arm64"): ["portable", "neondot"],
}


def test_every_level_for_this_architecture_is_compiled_in():
    """A compiler that lacks one still builds, but a wheel must not be made with it."""
    machine = platform.machine().lower()
    expected = next((levels for names, levels in LEVELS.items() if machine in names), ["portable"])
    assert dispatch.compiled_levels() == expected


def test_a_level_that_cannot_run_is_refused(level):
    with pytest.raises(ValueError, match="does not run here"):
        dispatch.set_level("avx1024")
    assert dispatch.get_level() == level
