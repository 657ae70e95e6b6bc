"""The saved-model format: an .npz file of plain arrays, and JSON that says how they fit together.

In the JSON, a `Fitted` value is {"kind": TAG, "fields": {...}}, an array is {"array": NAME}, a
sparse matrix is {"csr": [data, indices, indptr, shape]}, a mapping is {"mapping": {...}}, and a
tuple is a list. Nothing is pickled, and a file can cause no code but this package's to be loaded.

Format 2 has the layout of format 1, with tags and fields that the first release does not know.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints
from zipfile import ZipFile

import numpy as np
from scipy.sparse import csr_array

from dasuite import memory
from dasuite.arrays import AnyArray, Indices, Matrix
from dasuite.errors import InputError, describe
from dasuite.files import replacing
from dasuite.fitted import Fitted, class_tagged

FORMAT, READABLE_FORMATS = 2, (1, 2)
INDEX = "dasuite_model"  # the array that holds the JSON


class UnsavableError(TypeError):
    """Something in a model is not data."""


class _UnknownTagError(KeyError):
    """Neither this package nor a loaded plug-in defines the tag."""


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
            if index["format"] not in READABLE_FORMATS:
                raise InputError(
                    f"{path} has format {index['format']} and this version reads up to "
                    f"{FORMAT}; upgrade dasuite"
                )
            return _rebuild(index["model"], dict(stored))
    except _UnknownTagError as error:
        raise InputError(
            f"{path} holds fitted state tagged {error}, which is not loaded; load the plug-in that "
            "defines it (--plugin FILE.py, or an import in Python), or upgrade dasuite"
        ) from None
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # A damaged archive can raise a dozen types.
        raise InputError(
            f"{path} is not a saved model, or is damaged ({describe(error)}); "
            "give a file that --save-model wrote"
        ) from error


def _flatten(value: Any, arrays: dict[int, AnyArray]) -> Any:
    """Turn `value` into JSON, and add each of its arrays to `arrays` once."""
    if isinstance(value, Fitted):
        value = value.for_saving()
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
            return _without_nan(arrays[name])
        case {"csr": parts}:
            data, indices, starts, shape = _rebuild(parts, arrays)
            rows = csr_array((data, indices, starts), shape=shape)
            rows.check_format()
            return rows
        case {"kind": kind, "fields": own}:
            if not (cls := class_tagged(kind)):
                raise _UnknownTagError(kind)
            return _checked(cls(**{name: _rebuild(each, arrays) for name, each in own.items()}))
        case {"mapping": items}:
            return {key: _rebuild(each, arrays) for key, each in items.items()}
        case list():
            return tuple(_rebuild(each, arrays) for each in node)
        case float():
            return _without_nan(node)
    return node


def _without_nan(numbers: Any) -> Any:
    """Infinity is allowed, since it marks a constant column or a class that has no row."""
    if np.asarray(numbers).dtype.kind == "f" and np.isnan(numbers).any():
        raise ValueError("it holds NaN")
    return numbers


def _checked(value: Fitted) -> Fitted:
    """Check each field against its annotation, and then let the value check itself."""
    hints = get_type_hints(type(value), include_extras=True)
    lengths: dict[str, int] = {}
    for each in fields(value):
        if not _fits(getattr(value, each.name), hints[each.name], lengths):
            raise ValueError(f"{value.tag}.{each.name} has the wrong type or shape")
    vars(value)["axis_lengths"] = lengths
    try:
        with np.errstate(all="ignore"):
            value.check()
    except InputError as error:  # Its remedy would be about the user's rows, not about this file.
        raise ValueError(f"{value.tag} cannot be applied") from error
    return value


def _fits(value: Any, hint: Any, lengths: dict[str, int]) -> bool:
    """Whether `value` is of the type `hint`. `lengths` collects the lengths of named axes."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fits(value, arguments[0], lengths) and _has_axes(value, arguments[1], lengths)
    if origin in (Union, UnionType):
        return any(_fits(value, option, lengths) for option in arguments)
    if origin is Literal:
        return value in arguments
    if origin is tuple and ... in arguments:
        return isinstance(value, tuple) and all(_fits(x, arguments[0], lengths) for x in value)
    if hint == Indices:
        return np.asarray(value).dtype.kind in "iu" and np.min(value, initial=0) >= 0
    if hint == Matrix or hint is float:
        return np.asarray(value).dtype.kind in "fiub" and (hint == Matrix or np.ndim(value) == 0)
    kind = origin or hint
    if kind in (np.ndarray, csr_array, tuple, int, str, type(None), Mapping, Callable):
        return isinstance(value, kind)
    # A plug-in may use any annotation, and one that is not known here is taken on trust.
    return not (isinstance(kind, type) and issubclass(kind, Fitted)) or isinstance(value, kind)


def _has_axes(value: Any, axes: object, lengths: dict[str, int]) -> bool:
    """`axes` is text such as "rows x width". A single number may stand for a whole vector."""
    if not isinstance(axes, str):
        return True
    names = axes.split(" x ")
    if isinstance(value, Fitted):
        found = [(name, length) for name, length in value.axis_lengths.items() if name in names]
    elif np.ndim(value) == 0 and len(names) == 1:
        found = []
    else:
        found = list(zip(names, np.shape(value), strict=True))
    return all(lengths.setdefault(name, length) == length for name, length in found)
