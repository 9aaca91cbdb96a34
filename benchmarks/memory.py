"""Resident memory, as Linux reports it."""

import ctypes
import re
from pathlib import Path
from time import perf_counter


def resident_mb(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def first_call(call):
    """The result, the seconds, and the peak of resident memory above where it began."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident_mb("VmRSS"), perf_counter()
    result = call()
    return result, perf_counter() - start, resident_mb("VmHWM") - before
