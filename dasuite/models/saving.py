"""The saved-model format: an .npz file of plain arrays, and JSON that says how they fit together.

In the JSON, a `Fitted` value is {"kind": TAG, "fields": {...}}, an array is {"array": NAME}, a
sparse matrix is {"csr": [data, indices, indptr, shape]}, a mapping is {"mapping": {...}}, and a
tuple is a list. Nothing is pickled, and no code but this package's is ever loaded.
"""

import json
import pkgutil
from collections.abc import Mapping
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy.sparse import csr_array

from dasuite import memory
from dasuite.arrays import AnyArray
from dasuite.errors import InputError, describe
from dasuite.files import replacing
from dasuite.fitted import Fitted

FORMAT = 1
INDEX = "dasuite_model"  # the array that holds the JSON
PACKAGES = (
    "dasuite.models",
    "dasuite.data",
    "dasuite.methods",
)  # where the kinds of fitted state are defined


class UnsavableError(TypeError):
    """Something in a model is not data."""


def save(path: Path, value: Fitted) -> None:
    arrays: dict[int, AnyArray] = {}
    index = json.dumps({"format": FORMAT, "model": _flatten(value, arrays)})
    named: dict[str, Any] = {f"array{number}": each for number, each in enumerate(arrays.values())}
    named[INDEX] = np.array(index.encode())
    with replacing(path) as stream:
        np.savez(stream, **named)


def load(path: Path) -> object:
    if not path.is_file():
        raise InputError(f"{path} is not a file; give a model that --save-model wrote")
    try:
        with ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        memory.require(size, f"reading {path}", "use a larger machine")
        with np.load(path, allow_pickle=False) as stored:
            index = json.loads(stored[INDEX].item())
            if index["format"] != FORMAT:
                raise InputError(
                    f"{path} has format {index['format']} and this version reads {FORMAT}; "
                    "upgrade dasuite"
                )
            return _rebuild(index["model"], dict(stored))
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # a damaged archive raises a dozen types
        raise InputError(
            f"{path} is not a saved model, or is damaged ({describe(error)}); "
            "give a file that --save-model wrote"
        ) from error


def _flatten(value: Any, arrays: dict[int, AnyArray]) -> Any:
    """`value` as JSON, its arrays being added to `arrays`, each once."""
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.setdefault(id(value), value)
        return {"array": f"array{list(arrays).index(id(value))}"}
    if isinstance(value, csr_array):
        return {"csr": _flatten((value.data, value.indices, value.indptr, value.shape), arrays)}
    if isinstance(value, Fitted) and value.tag:
        own = {each.name: _flatten(getattr(value, each.name), arrays) for each in fields(value)}
        return {"kind": value.tag, "fields": own}
    if isinstance(value, Mapping):
        return {"mapping": {key: _flatten(each, arrays) for key, each in value.items()}}
    if isinstance(value, tuple | list):
        return [_flatten(each, arrays) for each in value]
    plain = value.item() if isinstance(value, np.generic) else value
    if not isinstance(plain, str | int | float | None):
        raise UnsavableError(f"a {type(value).__name__}")
    return plain


def _rebuild(node: Any, arrays: Mapping[str, AnyArray]) -> Any:
    match node:
        case {"array": name}:
            return arrays[name]
        case {"csr": parts}:
            data, indices, starts, shape = _rebuild(parts, arrays)
            rows = csr_array((data, indices, starts), shape=shape)
            rows.check_format()
            return rows
        case {"kind": kind, "fields": own}:
            return _kind(kind)(**{name: _rebuild(each, arrays) for name, each in own.items()})
        case {"mapping": items}:
            return {key: _rebuild(each, arrays) for key, each in items.items()}
        case list():
            return tuple(_rebuild(each, arrays) for each in node)
    return node


def _kind(name: str) -> type[Fitted]:
    """The class of that name, importing the package's modules only until it is found."""
    modules = (
        module.name
        for package in map(import_module, PACKAGES)
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
    )
    while name not in Fitted.by_tag:
        if not (module := next(modules, None)):
            raise LookupError(f"this version has no {name}")
        import_module(module)
    return Fitted.by_tag[name]
