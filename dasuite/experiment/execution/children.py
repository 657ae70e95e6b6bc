"""Ending the processes that a user's method has started and left running."""

import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

GRACE_SECONDS = 0.5  # between asking a process to end and killing it


def end_group(leader: int) -> None:
    """End a worker's process group, which holds whatever a method started in that worker."""
    if sys.platform != "win32":
        for number in (signal.SIGTERM, signal.SIGKILL):
            if _signal_group(leader, number):
                _wait_while(lambda: _signal_group(leader, 0))  # Signal 0 does nothing.


def _signal_group(leader: int, number: int) -> bool:
    """False if the group has no member left."""
    try:
        os.killpg(leader, number)
    except (ProcessLookupError, PermissionError):  # macOS raises the second if all are zombies.
        return False
    return True


def end_descendants() -> None:
    """End what a method started in this process, whose group may hold the rest of a pipeline."""
    descendants = psutil.Process().children(recursive=True)
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for process in filter(_needs_ending, descendants):
            with suppress(psutil.Error):
                end(process)
        # `psutil.wait_procs` would take the exit statuses away from those who wait for them.
        _wait_while(lambda: any(map(_needs_ending, descendants)))


def _wait_while(is_running: Callable[[], bool]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.005)


def _needs_ending(process: psutil.Process) -> bool:
    """Python's resource tracker is spared, since it frees shared memory and then ends by itself."""
    with suppress(psutil.Error):
        is_tracker = "resource_tracker import main" in " ".join(process.cmdline())
        return process.status() != psutil.STATUS_ZOMBIE and not is_tracker
    return False
