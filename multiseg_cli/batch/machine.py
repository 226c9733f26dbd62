"""The cores and memory that this process is allowed, which may be far less than the machine has."""

import contextlib
import ctypes
import math
import os
import platform
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from multiseg_cli.files.source import DEFAULT_MAX_PIXELS

PROC = Path("/proc")
CGROUPS = Path("/sys/fs/cgroup")
UNKNOWN_MEMORY = 16 << 30
LEAST_BYTES_PER_PIXEL = 24
LEAST_BYTES_PER_WINDOWED_PIXEL = 2  # For its share of the regions
LEAST_ROOM = 256 << 20  # Threads and libraries map this much, and touch little of it.
RECLAIMABLE = ("active_file", "inactive_file", "slab_reclaimable")
M_ARENA_MAX = -8
MALLOC_OPTIONS = {
    -1: 128,
    -2: 64,
    -3: 32,
}  # M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD, in MB


def allowed_cores() -> int:
    """The least of the affinity mask and the control groups' quotas."""
    cores = [len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1]
    for group in _control_groups("cpu"):
        quota = _numbers(group / "cpu.max") or [
            *_numbers(group / "cpu.cfs_quota_us"),
            *_numbers(group / "cpu.cfs_period_us"),
        ]
        if len(quota) == 2:
            cores.append(math.ceil(quota[0] / quota[1]))
    return min(cores)


def allowed_memory() -> int:
    """Bytes: the least of the machine's memory, the control groups' limits and ``ulimit``."""
    if sys.platform == "win32":
        return UNKNOWN_MEMORY
    import resource

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for group in _control_groups("memory"):
        limits += _memory_limits(group)
    return min(limit for limit in limits if limit > 0)


def spare_memory() -> int:
    """The allowed memory, less what other programs hold on the machine or in a control group."""
    spare = [allowed_memory(), _bytes_of(PROC / "meminfo", "MemAvailable") or sys.maxsize]
    return min(spare + _room_in_groups())


def pixel_limit() -> int:
    """The stated limit, unless memory could not hold such an image."""
    return min(DEFAULT_MAX_PIXELS, allowed_memory() // LEAST_BYTES_PER_PIXEL)


def windowed_pixel_limit() -> int:
    """For a picture on disk, of which memory holds only the regions."""
    return allowed_memory() // LEAST_BYTES_PER_WINDOWED_PIXEL


def peak_memory() -> int | None:
    """The most that this process has held so far, where the system tells."""
    return _bytes_of(PROC / "self/status", "VmHWM")


@contextlib.contextmanager
def memory_ceiling() -> Iterator[None]:
    """Make an allocation past the allowance raise ``MemoryError``.

    Otherwise Linux grants it and then kills the process, and one large image ends the batch.
    """
    if sys.platform != "linux":
        yield
        return
    import resource

    before = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (_ceiling(), before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)


def keep_freed_memory() -> None:
    """Stop glibc handing each image's arrays back to the system, only to fault them in again.

    That costs a tenth of a batch on one thread, and more on several.
    """
    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, megabytes << 20)


def pool_freed_memory() -> None:
    """Have new threads share glibc's heaps, and hand what is free in them back to the system.

    Otherwise each keeps the most that its windows ever took, and the next step adds to all that.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
        ctypes.CDLL(None).malloc_trim(0)


def _memory_limits(group: Path) -> list[int]:
    return _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")


def _room_in_groups() -> list[int]:
    """What each group with a limit has left. Cached files are given up on demand, so are no use."""
    rooms = []
    for group in _control_groups("memory"):
        used = sum(_numbers(group / "memory.current") + _numbers(group / "memory.usage_in_bytes"))
        counts = dict(re.findall(r"^(\w+) (\d+)$", _text(group / "memory.stat"), re.MULTILINE))
        # Version 1 counts the groups below only under "total_".
        cached = sum(int(counts.get(f"total_{name}", counts.get(name, 0))) for name in RECLAIMABLE)
        rooms += [max(limit - max(used - cached, 0), 0) for limit in _memory_limits(group)]
    return rooms


def _ceiling() -> int:
    """The allowed memory, less what other processes hold in this one's control groups."""
    mapped = _bytes_of(PROC / "self/status", "VmData") or 0
    rooms = (mapped + max(room, LEAST_ROOM) for room in _room_in_groups())
    return min([allowed_memory(), *rooms])


def _control_groups(controller: str) -> Iterator[Path]:
    """This process's group and those above it, in either version of the interface."""
    for line in _text(PROC / "self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (CGROUPS / controllers / folder for folder in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """A file's numbers, without the "max" or -1 that stand for no limit."""
    return [int(word) for word in _text(path).split() if word.isdigit()]


def _bytes_of(path: Path, name: str) -> int | None:
    match = re.search(rf"^{name}:\s*(\d+) kB", _text(path), re.MULTILINE)
    return int(match[1]) * 1024 if match else None


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
