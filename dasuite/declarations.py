"""Reading the fields of a dataclass as settings that users type.

A method's parameters and a run's options are both declared in this way.
"""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields
from functools import cache, cached_property
from inspect import get_annotations
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from dasuite.errors import InputError, unknown
from dasuite.files import require_writable

Declared = TypeVar("Declared")


@dataclass(frozen=True)
class Parameter:
    attribute: str
    annotation: Any
    default: Any
    details: Mapping[str, Any]  # the field's metadata, which `spec.option` describes

    @property
    def name(self) -> str:
        """What users type: `lambda` for the attribute `lambda_`."""
        return self.attribute.removesuffix("_")

    @cached_property
    def kind(self) -> Any:
        """Its type, without bounds or a description."""
        return _bare(self.annotation)

    @cached_property
    def kinds(self) -> set[Any]:
        """The alternatives of its type, such as `int` and `NoneType` for `int | None`."""
        is_union = get_origin(self.kind) in (Union, UnionType)
        return set(map(_bare, get_args(self.kind))) if is_union else {self.kind}

    @property
    def is_words(self) -> bool:
        return bool(self.kind == tuple[str, ...])

    @property
    def choices(self) -> tuple[Any, ...]:
        if get_origin(self.kind) is Literal:
            return get_args(self.kind)
        return tuple(self.details.get("choices", ()))

    @property
    def help(self) -> str:
        described = (each for each in get_args(self.annotation) if isinstance(each, Meta))
        descriptions = [self.details.get("help"), *(each.description for each in described)]
        return next(filter(None, descriptions), "")

    def convert(self, value: Any) -> Any:
        """`value` as the declared type, from text if need be, or an error that says why not."""
        if getattr(value, "shape", None) == ():  # A NumPy scalar; `--help` must not import NumPy.
            value = value.item()
        if self.choices:
            return self._as_choice(value)
        if Path in self.kinds:
            return self._as_path(value)
        if self.is_words:
            return self.details.get("read", tuple)(as_words(value))
        value = self.details.get("read", self._from_text)(value)
        try:
            converted = msgspec.convert(value, self.annotation, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.name} cannot be {value!r}: {error}") from None
        if isinstance(converted, float) and not math.isfinite(converted):
            raise InputError(f"{self.name} cannot be {value!r}: give a finite number")
        return converted

    def convert_each(self, listed: Iterable[Any]) -> list[Any]:
        values = list(map(self.convert, listed))
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"{self.name} is empty or repeats a value; list each one once")
        return values

    def _as_choice(self, value: object) -> Any:
        if isinstance(value, bool) and "yes" in self.choices:
            return "yes" if value else "no"
        for choice in self.choices:
            if normalise(choice) == normalise(value):
                return choice
        raise unknown(self.name, value, map(str, self.choices))

    def _as_path(self, value: object) -> Path | None:
        if not isinstance(value, str | Path | None):
            raise InputError(f"{self.name} is {value!r:.60}; give one path")
        if not value:
            return None
        path = Path(value).expanduser()
        if suffixes := self.details.get("suffixes"):
            require_writable(path, *suffixes)
        return path

    def _from_text(self, value: object) -> object:
        """Read text that means something to people but not to JSON, such as `.5` or `yes`."""
        if not isinstance(value, str) or str in self.kinds:
            return value
        if type(None) in self.kinds and value.lower() in ("auto", "none"):
            return None
        if bool in self.kinds:
            return {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
        with suppress(ValueError):
            return int(value)
        with suppress(ValueError):
            return float(value.lower().replace(".inf", "inf"))  # YAML writes infinity as .inf.
        return value


def _bare(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is Annotated else annotation


def normalise(name: object) -> str:
    """A name in lower case and with underscores, so that its spelling does not matter."""
    return str(name).strip().lower().replace("-", "_").removesuffix("_")


def is_list(value: object) -> bool:
    """Whether it holds several values, as a list, a range or a NumPy array does."""
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def as_words(value: object) -> list[str]:
    """The items of a list, or of text with commas, or a single item, each as text."""
    if value is None:
        return []
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    return [str(item) for item in value] if isinstance(value, Iterable) else [str(value)]


def show(value: object) -> str:
    """A parameter's value as it is typed in YAML."""
    if value is None:
        return "auto"
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)


@cache
def declared(cls: type) -> tuple[Parameter, ...]:
    """The parameters of a dataclass: its own first, then those that it inherits."""
    hints = get_type_hints(cls, include_extras=True)
    order = [name for base in cls.__mro__ for name in get_annotations(base)]
    found = []
    for entry in sorted(fields(cls), key=lambda entry: order.index(entry.name)):
        if entry.default is MISSING:
            raise InputError(f"{cls.__name__}.{entry.name} has no default; give it one")
        found.append(Parameter(entry.name, hints[entry.name], entry.default, entry.metadata))
    return tuple(found)


def find_parameter(cls: type, name: object, also_known: Iterable[str] = ()) -> Parameter:
    for parameter in declared(cls):
        if normalise(parameter.name) == normalise(name):
            return parameter
    raise unknown("parameter", name, [*(each.name for each in declared(cls)), *also_known])


def configure(cls: type[Declared], values: Mapping[str, object]) -> Declared:
    """An instance of `cls` from parameters as users name and type them."""
    return cls(**{find_parameter(cls, name).attribute: value for name, value in values.items()})


def settings(instance: object) -> dict[str, Any]:
    """Every parameter's value, under the name that users type."""
    cls: type = type(instance)
    return {each.name: getattr(instance, each.attribute) for each in declared(cls)}


def validate(instance: object) -> None:
    """Check and convert the fields of a frozen dataclass that is being made."""
    cls: type = type(instance)
    for each in declared(cls):
        object.__setattr__(
            instance, each.attribute, each.convert(getattr(instance, each.attribute))
        )
