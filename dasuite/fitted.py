"""Fitted state as data: whatever is learned from rows can be written as arrays and JSON.

A subclass's tag and field names are part of the saved-model format, so changing either needs a
migration. The class itself may be renamed or moved, and it may gain a field that has a default.
"""

import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import ClassVar, dataclass_transform

from dasuite.arrays import Matrix
from dasuite.errors import InputError

PACKAGE = Path(__file__).parent

_classes: dict[str, type["Fitted"]] = {}  # by tag, for the modules that have been imported
_claimants: dict[str, str] = {}  # the name and file of each of those classes


@dataclass_transform(frozen_default=True, eq_default=False)
@dataclass(frozen=True, eq=False)
class Fitted:
    """A subclass is a frozen dataclass whose fields hold only what can be saved.

    That is dense or CSR arrays, numbers, text, None, other `Fitted` values, and tuples of these.
    An array's annotation may name its axes, as in `Annotated[Matrix, "width x classes"]`. Loading
    then checks that the axes of one name have one length in all the fields, and that the rows which
    reach the value have its `width`. A field that is `Fitted` shares the axes that it names.
    """

    tag: ClassVar[str | None] = None  # its name in a saved model; without one it cannot be saved
    axis_lengths: ClassVar[Mapping[str, int]] = {}  # Loading gives each value its own.

    def __init_subclass__(cls, tag: str | None = None) -> None:
        dataclass(cls, frozen=True, eq=False)
        cls.tag = tag
        if tag:
            _claim(tag, cls)

    def for_saving(self) -> "Fitted":
        """What is written to a file in this value's place. It must give the same answers."""
        return self

    def check(self) -> None:
        """Raise an exception if the fields do not fit together. Loading calls this."""


class Map(Fitted, ABC):
    """A fitted function of rows. What it gives for one row does not depend on the others."""

    @abstractmethod
    def __call__(self, rows: Matrix) -> Matrix: ...


def fitting(value: object, rows: Matrix) -> Matrix:
    """The rows, if they have the `width` of a loaded value. NumPy would stretch a width of 1."""
    width = value.axis_lengths.get("width") if isinstance(value, Fitted) else None
    if width is not None and width != rows.shape[1]:
        raise ValueError(f"{type(value).__name__} takes {width} columns, not {rows.shape[1]}")
    return rows


def class_tagged(tag: str) -> type[Fitted] | None:
    """The class with this tag, if there is one. Only this package's own modules are imported."""
    if tag not in _classes and tag in _modules_by_tag():
        import_module(_modules_by_tag()[tag])
    return _classes.get(tag)


def _claim(tag: str, cls: type[Fitted]) -> None:
    """A plug-in's file may run again under another module name, so a class is known by its file."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    if not (file and Path(file).is_relative_to(PACKAGE)):
        class_tagged(tag)  # The package's own claim counts even before its module is imported.
    claimant = f"{cls.__qualname__} in {Path(file).resolve() if file else cls.__module__}"
    if _claimants.setdefault(tag, claimant) != claimant:
        raise InputError(f"the tag {tag!r} belongs to {_claimants[tag]}; give {claimant} another")
    _classes[tag] = cls


@cache
def _modules_by_tag() -> dict[str, str]:
    """Read the tags from the package's source, which is far quicker than importing it all."""
    modules = {}
    for file in PACKAGE.rglob("*.py"):
        name = ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)
        for tag in re.findall(r'\btag="([^"\s]+)"', file.read_text(encoding="utf-8")):
            modules[tag] = name.removesuffix(".__init__")
    return modules


class Chain(Map, tag="Chain"):
    """Applies `steps` in order. With none, the rows are unchanged."""

    steps: tuple[Map, ...] = ()

    def __call__(self, rows: Matrix) -> Matrix:
        for step in self.steps:
            rows = step(fitting(step, rows))
        return rows
