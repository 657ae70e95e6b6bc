"""Domain adaptation, benchmarked. Names load on first use, so that the command starts fast."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dasuite import report
    from dasuite.api import Result, load, run, suggest, sweep
    from dasuite.errors import InputError
    from dasuite.estimator import Estimator
    from dasuite.experiment.validation import Candidate
    from dasuite.fitted import Chain, Fitted, Map
    from dasuite.methods.contract import Method, Model, Needs, Size, Task
    from dasuite.methods.networks.network_method import NetworkMethod, Step
    from dasuite.methods.solvers import (
        k_nearest,
        laplacian,
        mmd_factor,
        neighbour_graph,
        principal_components,
    )
    from dasuite.models.classifiers import (
        Classifier,
        Embedded,
        KernelScores,
        LinearScores,
        NearestRow,
    )
    from dasuite.models.maps import Linear, UnitRows
    from dasuite.predictor import Predictor, load_model
    from dasuite.report.check import check

__version__ = "0.5.0"
__all__ = [
    "Candidate",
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
    "NetworkMethod",
    "Predictor",
    "Result",
    "Size",
    "Step",
    "Task",
    "UnitRows",
    "check",
    "k_nearest",
    "laplacian",
    "load",
    "load_model",
    "mmd_factor",
    "neighbour_graph",
    "principal_components",
    "report",
    "run",
    "suggest",
    "sweep",
]
_LIGHTEST_FIRST = (
    *("errors", "fitted", "methods.contract", "models.maps", "models.classifiers"),
    *("methods.networks.network_method", "methods.solvers"),
    *("predictor", "experiment.validation", "api", "estimator"),
)


def __getattr__(name: str) -> Any:
    if name == "report":  # The subpackage can be called.
        return import_module("dasuite.report")
    if name == "check":
        return import_module("dasuite.report.check").check
    if name in __all__:
        for module in _LIGHTEST_FIRST:
            if found := getattr(import_module(f"dasuite.{module}"), name, None):
                return found
    raise AttributeError(f"module 'dasuite' has no attribute '{name}'")
