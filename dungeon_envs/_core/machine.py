"""How much memory and how many cores this process may use, under a container's or a batch system's limits too."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from .._input.errors import InputError

OWN_GROUPS = Path("/proc/self/cgroup")
ALL_GROUPS = Path("/sys/fs/cgroup")
_ALWAYS_FITS = 64 * 2**20
# The files of a control group's limit and use of memory, and the name of what it can reclaim: in version 2, then 1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's group and all above it. Slurm, for one, sets its limits on a parent."""
    with contextlib.suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(name.lstrip("/"))
                yield from (ALL_GROUPS / controllers / group for group in (own, *own.parents))


def free_bytes() -> int:
    """What this process can still allocate."""
    import psutil

    limits = [psutil.virtual_memory().available]
    process = psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limits.append(cap - process.memory_info().vms)
    for group in _control_groups("memory"):
        for limit, usage, reclaimable in _MEMORY_FILES:
            used = process.memory_info().rss
            with contextlib.suppress(OSError, ValueError):
                cached = re.findall(rf"^{reclaimable} (\d+)", (group / "memory.stat").read_text(), re.MULTILINE)
                used = int((group / usage).read_text()) - sum(map(int, cached))
            with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                limits.append(int((group / limit).read_text()) - used)
    return int(max(min(limits), 0))


def usable_cores() -> int:
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with contextlib.suppress(OSError, ValueError):  # no such file, or "max"
                quota, period = (int(word) for name in files for word in (group / name).read_text().split())
                if quota > 0:
                    limits.append(quota // period)
    return max(min(limits), 1)


def require_memory(needed: float, what: str, mend: str) -> None:
    if needed > _ALWAYS_FITS and needed > (free := free_bytes()):
        raise InputError(
            f"{what} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free. {mend}"
        )
