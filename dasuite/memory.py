"""How much memory this process may still take, and refusing work that needs more."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from dasuite.errors import InputError

FLOAT_BYTES = 8
CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")


def available() -> int:
    """Bytes left under the tightest of the machine, the container and `ulimit`."""
    return max(0, min([psutil.virtual_memory().available, *_room_under_caps()]))


def require(needed: int, subject: str, remedy: str) -> None:
    """Refuse `subject` if it needs more bytes than are available."""
    free = available()
    if needed > free:
        raise InputError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory "
            f"and {free / 1e9:,.1f} GB is available; {remedy}"
        )


def _room_under_caps() -> Iterator[int]:
    if sys.platform != "linux":
        return
    process = psutil.Process()
    usage = process.memory_info()
    for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
        cap, _ = process.rlimit(resource)
        if cap != psutil.RLIM_INFINITY:
            yield cap - used
    for path in _cgroup_limit_files():
        with suppress(OSError, ValueError):  # no such controller, or the word "max"
            yield int(path.read_text()) - usage.rss


def _cgroup_limit_files() -> Iterator[Path]:
    """The limits of this process's control group and of those above it, in versions 2 and 1."""
    for line in CGROUP_MEMBERSHIP.read_text().splitlines() if CGROUP_MEMBERSHIP.exists() else []:
        _, controller, group = line.split(":", 2)
        name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controller)
        if name:
            own = Path(group.lstrip("/"))
            yield from (CGROUP_ROOT / controller / each / name for each in (own, *own.parents))
