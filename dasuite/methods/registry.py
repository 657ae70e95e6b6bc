"""Finding a method's class. A built-in method's module is imported only when it is asked for."""

from importlib import import_module
from pathlib import Path
from uuid import uuid4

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
from dasuite.methods.contract import Method
from dasuite.methods.networks.base import NetworkBase
from dasuite.methods.plugins import ORIGINS, Plugin, load_plugin

# Each family lists its methods: the name, which is also that of the module, and the class.
BUILT_IN = {
    name: (f"{family.__name__}.{name}", class_name)
    for family in (baselines, matching, alignment, self_training, learned, networks, boosting)
    for name, class_name in family.METHODS.items()
}


def find_method(method: object, folder: Path = Path()) -> type[Method]:
    """The class for anything that a user may give as a method. Paths are relative to `folder`."""
    cls = method if isinstance(method, type) else type(method)
    if issubclass(cls, Method):
        return cls
    if hasattr(cls, "fit") and hasattr(cls, "get_params"):
        from dasuite.methods.external import as_method

        return as_method(cls() if method is cls else method)
    name = str(method).strip()
    if ".py" in name.lower():
        return load_plugin(name, folder)
    if name.lower() not in BUILT_IN:
        raise unknown("method", name, BUILT_IN)
    module, class_name = BUILT_IN[name.lower()]
    found: type[Method] = getattr(import_module(module), class_name)
    return found


def plugin_of(method: Method) -> Plugin | None:
    origin = ORIGINS.get(type(method))
    return origin.plugin if origin else None


def code_of(cls: type[Method]) -> str:
    """A class from a script or a notebook may depend on any variable, so each use is new code."""
    if cls in ORIGINS:
        return ORIGINS[cls].code
    return "" if is_built_in(cls) else uuid4().hex


def may_use_torch(method: Method) -> bool:
    return isinstance(method, NetworkBase) or not is_built_in(type(method))


def is_savable(method: Method) -> bool:
    """A subclass that keeps a built-in method's `fit` yields what that does."""
    family = method.fit.__module__.rpartition(".")[0]
    return method.savable or family.startswith("dasuite.methods.")


def name_of(cls: type[Method]) -> str:
    """What records call a method: its built-in name, or else its class's."""
    return cls.__module__.rpartition(".")[2] if is_built_in(cls) else cls.__name__


def is_built_in(cls: type[Method]) -> bool:
    return (cls.__module__, cls.__name__) in BUILT_IN.values()
