"""Nothing that a user's method starts outlives the command, however the command ends."""

import ctypes
import os
import signal
import sys
from threading import Thread

PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
TERMINATED = 128 + signal.SIGTERM


def watch_children() -> None:
    if sys.platform == "win32":
        return
    if sys.platform == "linux":  # orphans, as of `command &`, then stay among our descendants
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    signal.signal(signal.SIGTERM, _terminate)
    # A handler waits for the main thread, which may be waiting for a child. A thread does not.
    signals, wake_up = os.pipe()
    os.set_blocking(wake_up, False)
    signal.set_wakeup_fd(wake_up, warn_on_full_buffer=False)
    Thread(target=_act_on, args=[signals], daemon=True).start()
    os.register_at_fork(after_in_child=_stop_watching)


def end_children() -> None:
    """Call this before Python begins to exit, as it then waits for them."""
    from dasuite.experiment.execution import children

    children.end(children.descendants(os.getpid()))


def _act_on(signals: int) -> None:
    while number := os.read(signals, 1)[0]:
        if number == signal.SIGTERM:
            _terminate()
        if number == signal.SIGINT:
            end_children()


def _terminate(*_: object) -> None:
    end_children()
    os._exit(TERMINATED)


def _stop_watching() -> None:
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
