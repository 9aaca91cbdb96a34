import platform
import sys
from pathlib import Path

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


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="reads /proc")
def test_every_level_that_linux_reports_is_found():
    """An old kernel may know fewer."""
    flags = set(Path("/proc/cpuinfo").read_text("utf-8").split())
    needs = {
        "portable": set(),
        "avx2": {"avx2", "fma"},
        "avxvnni": {"avx_vnni"},
        "avx512vnni": {"avx512_vnni", "avx512bw", "avx512dq", "avx512vl"},
    }
    reported = {level for level in dispatch.compiled_levels() if needs[level] <= flags}
    assert reported <= set(dispatch.supported_levels())


def test_a_level_that_cannot_run_is_refused(level):
    with pytest.raises(ValueError, match="does not run here"):
        dispatch.set_level("avx1024")
    assert dispatch.get_level() == level
