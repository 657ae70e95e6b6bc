"""Ending the processes that a user's method has started and left running."""

import os
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

import psutil

GRACE_SECONDS = 0.5  # between being asked to end and being killed


def descendants(pid: int) -> set[psutil.Process]:
    with suppress(psutil.Error):
        return set(psutil.Process(pid).children(recursive=True))
    return set()


def in_session(leader: int) -> set[psutil.Process]:
    """The other members of a process's session, who stay in it when their parents die."""
    members = set()
    if sys.platform != "win32":
        for pid in set(psutil.pids()) - {0, leader}:
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == leader:
                    members.add(psutil.Process(pid))
    return members


def end(processes: Iterable[psutil.Process]) -> None:
    """Ask them to end, and kill those that do not."""
    left = list(filter(_needs_ending, processes))
    for signal in (psutil.Process.terminate, psutil.Process.kill):
        for process in left:
            with suppress(psutil.Error):
                signal(process)
        # Not psutil.wait_procs, which would take the exit statuses from those who wait for them.
        deadline = time.monotonic() + GRACE_SECONDS
        while (left := list(filter(_needs_ending, left))) and time.monotonic() < deadline:
            time.sleep(0.005)


def _needs_ending(process: psutil.Process) -> bool:
    """Python's resource tracker ends by itself, once it has freed the others' shared memory."""
    with suppress(psutil.Error):
        is_tracker = "resource_tracker import main" in " ".join(process.cmdline())
        return process.status() != psutil.STATUS_ZOMBIE and not is_tracker
    return False
