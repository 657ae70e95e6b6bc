"""Domain adaptation, benchmarked. Names load on first use, so that the command starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dasuite.api import Result, load, run, suggest, sweep
    from dasuite.errors import InputError
    from dasuite.estimator import Estimator
    from dasuite.fitted import Chain, Fitted, Map
    from dasuite.methods.contract import Method, Model, Needs, Size, Task
    from dasuite.models.classifiers import (
        Classifier,
        Embedded,
        KernelScores,
        LinearScores,
        NearestRow,
    )
    from dasuite.models.maps import Linear, UnitRows
    from dasuite.predictor import Predictor, load_model

__version__ = "0.4.0"
__all__ = [
    "Chain",
    "Classifier",
    "Embedded",
    "Estimator",
    "Fitted",
    "InputError",
    "KernelScores",
    "Linear",
    "LinearScores",
    "Map",
    "Method",
    "Model",
    "NearestRow",
    "Needs",
    "Predictor",
    "Result",
    "Size",
    "Task",
    "UnitRows",
    "load",
    "load_model",
    "run",
    "suggest",
    "sweep",
]
_LIGHTEST_FIRST = (
    *("errors", "fitted", "methods.contract", "models.maps", "models.classifiers"),
    *("predictor", "api", "estimator"),
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for module in _LIGHTEST_FIRST:
            if found := getattr(import_module(f"dasuite.{module}"), name, None):
                return found
    raise AttributeError(f"module 'dasuite' has no attribute '{name}'")
