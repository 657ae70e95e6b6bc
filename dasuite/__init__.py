"""Domain adaptation, benchmarked. Names load on first use, so that the command starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dasuite.api import Result, load, run, sweep
    from dasuite.errors import InputError
    from dasuite.estimator import Estimator
    from dasuite.methods.contract import Method, Model, Needs, Size, Task

__version__ = "0.1.0"
__all__ = [
    "Estimator",
    "InputError",
    "Method",
    "Model",
    "Needs",
    "Result",
    "Size",
    "Task",
    "load",
    "run",
    "sweep",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in ("errors", "methods.contract", "api", "estimator"):
            if found := getattr(import_module(f"dasuite.{module}"), name, None):
                return found
    raise AttributeError(f"module 'dasuite' has no attribute '{name}'")
