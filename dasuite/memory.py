"""How much memory this process may still take, and refusing work that needs more."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from dasuite.errors import InputError

FLOAT_BYTES = 8
NEGLIGIBLE_BYTES = 1_000_000  # Measuring what is available would outlast work on less than this.
CGROUP_ROOT = Path("/sys/fs/cgroup")
CGROUP_MEMBERSHIP = Path("/proc/self/cgroup")
# For each version of control groups: the files of the limit and of the usage, and the statistics
# that count memory which the kernel can reclaim.
CGROUP_FILES = (
    ("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
    (
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)

# The resident size at which a supervisor, such as Dask's, would end this process.
resident_limit: int | None = None


def available() -> int:
    """Bytes left under the tightest of the machine, the container, `ulimit` and a supervisor."""
    return max(0, min([psutil.virtual_memory().available, *_room_under_caps()]))


def require(needed: int, subject: str, remedy: str) -> None:
    """Refuse `subject` if it needs more bytes than are available."""
    if needed > NEGLIGIBLE_BYTES and needed > (free := available()):
        raise InputError(
            f"{subject} needs about {needed / 1e9:,.1f} GB of memory "
            f"and {free / 1e9:,.1f} GB is available; {remedy}"
        )


def control_groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, in versions 2 and 1."""
    for line in CGROUP_MEMBERSHIP.read_text().splitlines() if CGROUP_MEMBERSHIP.exists() else []:
        _, controllers, group = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root = CGROUP_ROOT / controller if controllers else CGROUP_ROOT
            own = Path(group.lstrip("/"))
            yield from (root / each for each in (own, *own.parents))


def _room_under_caps() -> Iterator[int]:
    process = psutil.Process()
    usage = process.memory_info()
    if resident_limit:
        yield resident_limit - usage.rss
    if sys.platform != "linux":
        return
    for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
        cap, _ = process.rlimit(resource)
        if cap != psutil.RLIM_INFINITY:
            yield cap - used
    for group in control_groups("memory"):
        for limit_file, usage_file, reclaimable in CGROUP_FILES:
            with suppress(OSError, ValueError):  # The file is absent, or says "max".
                limit = int((group / limit_file).read_text())
                yield limit - usage.rss  # Some sandboxes have none of the statistics below.
                counts = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                freeable = sum(int(counts.get(name, 0)) for name in reclaimable)
                yield limit - int((group / usage_file).read_text()) + freeable
