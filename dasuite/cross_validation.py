"""Keeping scikit-learn's cross-validation from cutting the target down to a fold of the source.

It slices every fit parameter that has as many rows as X, and offers no way to exempt one. So this
looks up the stack for the call in which it did so, and takes the parameter that was passed to it.
"""

import inspect
import traceback
from collections.abc import Iterator, Mapping
from typing import Any

from dasuite.errors import InputError


def whole(name: str, value: Any) -> Any:
    """The fit parameter `name` as the user passed it. Inside a 1-tuple it is never sliced."""
    if isinstance(value, tuple) and len(value) == 1:
        return value[0]
    for passed, sliced in _fold_parameters():
        for key in (key for key in passed if key.rpartition("__")[2] == name):
            if _rows(passed[key]) == _rows(sliced[key]):
                continue
            if value is not sliced[key]:  # a pipeline has transformed the slice since
                raise InputError(
                    f"cross-validation has sliced {name}, as it has as many rows as X; "
                    f"pass it inside a tuple, as in {name}=(rows,)"
                )
            value = passed[key]
    return value


def _fold_parameters() -> Iterator[tuple[Mapping[str, Any], Mapping[str, Any]]]:
    """For each fold being fitted, the innermost first: its parameters before and after slicing."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_globals.get("__name__") == "sklearn.model_selection._validation":
            caller = frame.f_back.f_locals if frame.f_back else {}
            if "fit_params" in frame.f_locals and {"args", "kwargs"} <= caller.keys():
                signature = inspect.signature(frame.f_globals[frame.f_code.co_name])
                passed = signature.bind(*caller["args"], **caller["kwargs"]).arguments
                yield passed["fit_params"] or {}, frame.f_locals["fit_params"]


def _rows(value: Any) -> int:
    return int(value.shape[0]) if hasattr(value, "shape") else len(value or ())
