"""The built-in methods by name. A method's module is imported only when it is asked for."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from dasuite.errors import unknown

if TYPE_CHECKING:
    from dasuite.methods.contract import Method

PLUGIN_PREFIX = "dasuite_plugin_"  # of the modules that users' files become

# The name is also that of the module which defines the class.
BUILT_IN = {
    "nn": "NearestNeighbour",
    "svm": "SVM",
    "pca": "PCA",
    "tca": "TCA",
    "jda": "JDA",
    "bda": "BDA",
    "tjm": "TJM",
    "jgsa": "JGSA",
    "gfk": "GFK",
    "sa": "SA",
    "coral": "CORAL",
    "easytl": "EasyTL",
    "ot": "OT",
    "meda": "MEDA",
    "tpn": "TPN",
    "loop": "Loop",
    "aelm": "AELM",
    "pa": "PA",
    "adaboost": "AdaBoost",
    "mstradaboost": "MsTrAdaBoost",
    "covboost": "CovBoost",
}


def find_method(name: str, folder: Path = Path()) -> "type[Method]":
    """The class that a built-in name or `file.py:ClassName`, relative to `folder`, stands for."""
    if ".py" in name.lower():
        from dasuite.methods.plugins import load_plugin

        return load_plugin(name, folder)
    key = name.strip().lower()
    if key not in BUILT_IN:
        raise unknown("method", name, BUILT_IN)
    found: type[Method] = getattr(import_module(f"dasuite.methods.{key}"), BUILT_IN[key])
    return found


def name_of(cls: "type[Method]") -> str:
    """What records call a method: its built-in name, or else its class's."""
    package, _, module = cls.__module__.rpartition(".")
    return module if package == "dasuite.methods" else cls.__name__
