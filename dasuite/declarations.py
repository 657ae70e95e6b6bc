"""Reading the fields of a dataclass as settings that users type.

A method's parameters and a run's options are both declared in this way.
"""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import MISSING, dataclass, fields
from functools import cache
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from dasuite.errors import InputError, unknown

Declared = TypeVar("Declared")


@dataclass(frozen=True)
class Parameter:
    attribute: str
    annotation: Any
    default: Any

    @property
    def name(self) -> str:
        """What users type: `lambda` for the attribute `lambda_`."""
        return self.attribute.removesuffix("_")

    @property
    def kind(self) -> Any:
        annotated = get_origin(self.annotation) is Annotated
        return get_args(self.annotation)[0] if annotated else self.annotation

    @property
    def choices(self) -> tuple[Any, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()

    @property
    def help(self) -> str:
        metas = [extra for extra in get_args(self.annotation) if isinstance(extra, Meta)]
        return next((meta.description for meta in metas if meta.description), "")

    def convert(self, value: Any) -> Any:
        """`value` as the declared type, from text if need be, or an error that says why not."""
        if getattr(value, "shape", None) == ():  # a NumPy scalar; `--help` must not import NumPy
            value = value.item()
        if self.choices:
            for choice in self.choices:
                if normalise(choice) == normalise(value):
                    return choice
            raise unknown(self.name, value, map(str, self.choices))
        value = _as_typed(value, self.kind)
        try:
            converted = msgspec.convert(value, self.annotation, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"{self.name} cannot be {value!r}: {error}") from None
        if isinstance(converted, float) and not math.isfinite(converted):
            raise InputError(f"{self.name} cannot be {value!r}: give a finite number")
        return converted


def normalise(name: object) -> str:
    """A name with letter case, and the choice of hyphen or underscore, made not to matter."""
    return str(name).strip().lower().replace("-", "_").removesuffix("_")


def as_words(value: object) -> list[str]:
    """The items of a list, or of text with commas, or a single item, each as text."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",") if word.strip()]
    items = value if isinstance(value, Iterable) else [] if value is None else [value]
    return [str(item) for item in items]


@cache
def declared(cls: type) -> tuple[Parameter, ...]:
    """The parameters of a dataclass: its own first, then those that it inherits."""
    hints = get_type_hints(cls, include_extras=True)
    order = [name for base in cls.__mro__ for name in getattr(base, "__annotations__", ())]
    found = []
    for entry in sorted(fields(cls), key=lambda entry: order.index(entry.name)):
        if entry.default is MISSING:
            raise InputError(f"{cls.__name__}.{entry.name} has no default; give it one")
        found.append(Parameter(entry.name, hints[entry.name], entry.default))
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


def _as_typed(value: object, kind: Any) -> object:
    """Read text that means something to people but not to JSON, such as `.5`, `yes` or `auto`."""
    kinds = {get_args(k)[0] if get_origin(k) is Annotated else k for k in (kind, *get_args(kind))}
    if not isinstance(value, str) or str in kinds:
        return value
    if type(None) in kinds and value.lower() in ("auto", "none"):
        return None
    if bool in kinds:
        return {"yes": True, "on": True, "no": False, "off": False}.get(value.lower(), value)
    with suppress(ValueError):
        return int(value)
    with suppress(ValueError):
        return float(value.lower().replace(".inf", "inf"))  # as YAML writes it
    return value
