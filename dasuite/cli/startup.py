"""Setting up the command's own process, in ways that a library may not impose on its caller."""

import gc
import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec

from dasuite.cli.console import reserve_stdout

UNUSED_BY_US = ("f2py", "testing")  # SciPy imports these parts of NumPy, at a fifth of start-up
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def prepare(arguments: list[str]) -> None:
    reserve_stdout()
    # Idle BLAS threads spin. A large run raises their number when it needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # They sleep after 2^18 cycles, not 2^26: NumPy and SciPy have a pool each, and take turns.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Imports make many objects that live for good; collecting among them is time lost.
    gc.set_threshold(200_000)
    if _runs_methods(arguments):
        from dasuite.cli.lifetime import watch_children

        watch_children()
        _reuse_freed_memory()
        _defer_numpy_extras()


def finish(arguments: list[str]) -> None:
    gc.freeze()  # there is no point in collecting on the way out
    if _runs_methods(arguments):
        from dasuite.cli.lifetime import end_children

        end_children()


def _runs_methods(arguments: list[str]) -> bool:
    return arguments[:1] in (["run"], ["sweep"]) and not {"-h", "--help"} & set(arguments)


def _reuse_freed_memory() -> None:
    """By default glibc gives each large temporary back to the kernel, and faults the next in."""
    import ctypes

    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(M_MMAP_THRESHOLD, 32 * 2**20)
        mallopt(M_TRIM_THRESHOLD, 128 * 2**20)


def _defer_numpy_extras() -> None:
    import numpy

    for name in UNUSED_BY_US:
        spec = find_spec(f"numpy.{name}")
        if spec and spec.loader and spec.name not in sys.modules:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)
