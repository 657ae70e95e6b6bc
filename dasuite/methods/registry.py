"""The built-in methods by name. A method's module is imported only when it is asked for."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from dasuite.errors import unknown
from dasuite.methods import (
    alignment,
    baselines,
    boosting,
    learned,
    matching,
    networks,
    self_training,
)

if TYPE_CHECKING:
    from dasuite.methods.contract import Method

MethodSpec: TypeAlias = "str | type[Method]"

# Each family lists its methods: the name, which is also that of the module, and the class.
BUILT_IN = {
    name: (f"{family.__name__}.{name}", class_name)
    for family in (baselines, matching, alignment, self_training, learned, networks, boosting)
    for name, class_name in family.METHODS.items()
}


def find_method(name: MethodSpec, folder: Path = Path()) -> "type[Method]":
    """The class that a built-in name or `file.py:ClassName`, relative to `folder`, stands for."""
    if not isinstance(name, str):
        return name
    if ".py" in name.lower():
        from dasuite.methods.plugins import load_plugin

        return load_plugin(name, folder)
    key = name.strip().lower()
    if key not in BUILT_IN:
        raise unknown("method", name, BUILT_IN)
    module, class_name = BUILT_IN[key]
    found: type[Method] = getattr(import_module(module), class_name)
    return found


def name_of(cls: "type[Method]") -> str:
    """What records call a method: its built-in name, or else its class's."""
    return cls.__module__.rpartition(".")[2] if is_built_in(cls) else cls.__name__


def is_built_in(cls: "type[Method]") -> bool:
    return (cls.__module__, cls.__name__) in BUILT_IN.values()
