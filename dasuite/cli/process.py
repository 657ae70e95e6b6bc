"""Setting up and ending the command's own process, in ways that a library may not impose."""

import ctypes
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib.util import LazyLoader, find_spec, module_from_spec

PR_SET_CHILD_SUBREAPER = 36  # from linux/prctl.h
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h
# SciPy imports these parts of NumPy, which we never use. They would be a fifth of start-up.
DEFERRED_NUMPY_MODULES = ("f2py", "testing")


class Terminated(BaseException):
    """SIGTERM. Like Ctrl-C it unwinds the stack, which deletes any half-written file."""


def prepare(runs_methods: bool) -> None:
    _reserve_stdout()
    # Idle BLAS threads use the processor. A large run raises their number when it needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # NumPy and SciPy each have a pool of them, so an idle pool should sleep soon (2^18 cycles).
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Imports make many objects that are never freed, so collecting garbage often wastes time.
    gc.set_threshold(200_000)
    if sys.platform != "win32":
        _handle_signals()
    if runs_methods:
        _defer_numpy_modules()
        if sys.platform == "linux":
            _configure_linux()


def finish(runs_methods: bool) -> None:
    gc.freeze()  # This spares a collection on the way out.
    if runs_methods:
        _kill_children()  # Python would otherwise wait for them as it exits.
    try:
        sys.stdout.flush()
    except OSError:  # This has been reported. Python would try again, and then exit with 120.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _reserve_stdout() -> None:
    """Make `sys.stdout` the only way to the standard output, and make both streams UTF-8.

    Descriptor 1, which subprocesses and C libraries write to, leads to stderr from here on. It is
    never put back, because C empties its buffers only as the process ends.
    """
    for name in ("stdin", "stdout", "stderr"):
        # A closed stream is reopened, or else the next file opened would get its descriptor.
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "r+", closefd=False))
    sys.stdout = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    os.dup2(2, 1)


def _defer_numpy_modules() -> None:
    import numpy

    for name in DEFERRED_NUMPY_MODULES:
        spec = find_spec(f"numpy.{name}")
        if spec and spec.loader and spec.name not in sys.modules:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


def _configure_linux() -> None:
    libc = ctypes.CDLL(None)
    # Orphans, such as those of `command &`, then remain our descendants and can be ended.
    libc.prctl(PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    # By default glibc returns each large temporary array to the kernel, which makes the next slow.
    if mallopt := getattr(libc, "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 256 * 2**20)


def _handle_signals() -> None:
    signal.signal(signal.SIGTERM, _stop)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # A job in the background ignores Ctrl-C.
        signal.signal(signal.SIGINT, _stop)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _stop(number: int, frame: object) -> None:
    _kill_children()  # A method might wait for them as it unwinds.
    raise Terminated if number == signal.SIGTERM else KeyboardInterrupt


def _kill_children() -> None:
    """End what a method started in this process, whose group may hold the rest of a pipeline."""
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            # Python's resource tracker frees shared memory, and then ends by itself.
            if "resource_tracker import main" not in " ".join(child.cmdline()):
                child.kill()
