"""Pickling for values that hold closures, or classes from a user's own file."""

import pickle
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


@dataclass(frozen=True)
class Portable(Generic[Value]):
    """Lets the standard pickler carry `value`, by way of cloudpickle."""

    value: Value

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _restore, (cloudpickle.dumps(self.value),)


def _restore(payload: bytes) -> Portable[Any]:
    return Portable(pickle.loads(payload))
