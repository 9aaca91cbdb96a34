"""How many CPUs this process may keep busy.

`joblib.cpu_count` is not used: its import would add about 70 ms to every command, and it does not
see a quota on the process's own control group, such as systemd's `CPUQuota`.
"""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def usable_cpus(root: Path = Path("/")) -> int:
    """The least of the affinity, the control groups' quotas and OMP_NUM_THREADS."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # OpenMP allows a list, one entry for each level of nesting.
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    limits = [cpus, int(requested) if requested.isdecimal() else 0]
    with suppress(OSError):  # only Linux has control groups
        limits += _quotas(root)
    return min(limit for limit in limits if limit > 0)


def _quotas(root: Path) -> Iterator[int]:
    """In CPUs, for the process's group and those above it. No quota reads "max" or -1."""
    for line in os.fsdecode((root / "proc/self/cgroup").read_bytes()).splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers:  # version 2
            mount, files = root / "sys/fs/cgroup", ["cpu.max"]
        elif "cpu" in controllers.split(","):
            mount, files = root / "sys/fs/cgroup/cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        # A container may have only its own group mounted, in the place of the topmost.
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):
                quota, period = b" ".join((mount / folder / f).read_bytes() for f in files).split()
                yield math.ceil(int(quota) / int(period))
