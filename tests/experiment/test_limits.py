"""The memory and the cores that a container allows, and the threads that a run gets."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from dasuite import memory
from dasuite.experiment.execution import threads
from dasuite.methods.contract import Size
from support import write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="control groups")
GB = 10**9


@pytest.fixture
def container(monkeypatch):
    """Puts this process in the control groups that it is given, on a large machine."""
    monkeypatch.setattr(memory, "CGROUP_ROOT", Path("groups"))
    monkeypatch.setattr(memory, "CGROUP_MEMBERSHIP", Path("membership"))
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=500 * GB))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(64)))

    def enter(membership, files):
        write("membership", membership)
        for name, text in files.items():
            write(f"groups/{name}", f"{text}\n")

    return enter


@pytest.mark.parametrize(
    ("membership", "folder", "limit", "usage", "prefix"),
    [
        ("0::/job/step", "job", "max", "current", ""),
        ("4:memory:/job/step\n0::/", "memory/job", "limit_in_bytes", "usage_in_bytes", "total_"),
        ("4:memory:/docker/not-mounted", "memory", "limit_in_bytes", "usage_in_bytes", "total_"),
    ],
)
def test_what_else_a_container_holds_counts_but_not_its_page_cache(
    container, membership, folder, limit, usage, prefix
):
    statistics = {"shmem": 8 * GB, "active_file": 2 * GB, "inactive_file": 4 * GB}
    files = {
        "job/step/memory.max": "max",
        f"{folder}/memory.{limit}": 40 * GB,
        f"{folder}/memory.{usage}": 39 * GB,
        f"{folder}/memory.stat": "\n".join(f"{prefix}{k} {v}" for k, v in statistics.items()),
    }
    container(membership, files)
    assert memory.available() == 7 * GB


def test_a_limit_counts_without_statistics(container):
    container("0::/", {"memory.max": 40 * GB})
    assert 30 * GB < memory.available() < 40 * GB


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "5000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("2:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": 200, "cpu/cpu.cfs_period_us": 50}, 4),
        ("2:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 50}, 64),
    ],
)
def test_a_quota_bounds_workers_and_threads(container, membership, files, cores):
    container(membership, files)
    assert threads.cores() == threads.threads_for(Size(2817, 795, 2048, 31)) == cores
    assert threads.threads_for(Size(1123, 958, 800, 10)) == 1


def test_a_library_that_loads_during_a_run_is_limited_for_that_run_alone(openmp):
    script = """
        import ctypes, json, os, sys
        from threadpoolctl import threadpool_info
        from dasuite.experiment.execution.threads import limited_to

        def state():
            counts = {each["internal_api"]: each["num_threads"] for each in threadpool_info()}
            return counts["openmp"], os.environ.get("VECLIB_MAXIMUM_THREADS")

        with limited_to(1):
            import colorsys  # any import, such as the one that would load the library
            ctypes.CDLL(sys.argv[1])
            states = [state()]
        states.append(state())
        with limited_to(2):
            print(json.dumps([*states, state()]))
    """
    environment = os.environ | {"OMP_NUM_THREADS": "5"}
    printed = subprocess.check_output(
        [sys.executable, write("s.py", script), openmp], env=environment
    )
    assert json.loads(printed) == [[1, "1"], [5, None], [2, "2"]]
