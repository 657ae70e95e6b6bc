"""Checking that what a method gives keeps to the contract, and saying plainly where it does not."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from dasuite.arrays import Labels
from dasuite.methods.contract import Method, Model, Task

HOW_TO_YIELD = "write `yield dasuite.Model(labels, predict)`"


class ContractError(ValueError):
    """A method broke the contract. The message is one sentence for its author."""


def models_of(method: Method, task: Task) -> Iterator[Model]:
    """The models that `fit` yields, of which there is at least one."""
    fitted: Any = method.fit(task)
    if isinstance(fitted, list | tuple) and all(isinstance(each, Model) for each in fitted):
        fitted = iter(fitted)
    if not isinstance(fitted, Iterator):
        raise _returned(fitted)
    has_yielded = False
    while True:
        try:
            model = next(fitted)
        except StopIteration as end:
            if isinstance(end.value, Model):  # A loop over `fit` would silently lose this model.
                raise _returned(end.value) from None
            break
        if not isinstance(model, Model):
            raise ContractError(f"fit yielded {_kind_of(model)} and not a Model; {HOW_TO_YIELD}")
        has_yielded = True
        yield model
    if not has_yielded:
        raise ContractError(f"fit yielded no model; {HOW_TO_YIELD} at least once")


def checked_labels(given: Any, rows: int, classes: int, unknown: int | None = None) -> Labels:
    """A class number for each row. `unknown` is that answer's, if the method may not give it."""
    try:
        labels = np.asarray(given)
    except ValueError:  # The rows differ in length.
        labels = np.array(None)
    if labels.shape != (rows,):
        found = f"{len(labels)} labels" if labels.ndim == 1 else _kind_of(given)
        raise ContractError(f"the model gave {found} for {rows} rows; give one label for each row")
    allowed = set(range(classes))
    if labels.dtype.kind in "biufO" and set(labels.tolist()) <= allowed:
        return labels.astype(np.intp)
    wrong = next((label for label in labels.tolist() if label not in allowed), labels[0])
    remedy = f"give each row a class number from 0 to {classes - 1}, as in task.labels"
    if unknown is not None and wrong == unknown:
        remedy = "to answer task.unknown, add `answers_unknown = True` to the class"
    fault = "is out of range" if _is_whole(wrong) else "is not a whole number"
    raise ContractError(f"the model gave the label {wrong!r:.40}, which {fault}; {remedy}")


def _returned(value: object) -> ContractError:
    if isinstance(value, Model):
        return ContractError("fit returned a Model; write `yield` in place of `return`")
    return ContractError(f"fit returned {_kind_of(value)} and yielded no model; {HOW_TO_YIELD}")


def _is_whole(label: object) -> bool:
    return isinstance(label, int) or (isinstance(label, float) and label.is_integer())


def _kind_of(value: object) -> str:
    if value is None:
        return "None"
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, list | tuple):
        return f"a {type(value).__name__} of {len(value)} items"
    return f"an object of type {type(value).__name__}"
