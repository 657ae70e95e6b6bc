"""Methods defined in a user's own file."""

import inspect
import os
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any
from uuid import uuid4

from dasuite.arrays import fingerprint
from dasuite.declarations import configure, declared
from dasuite.errors import InputError, describe, unknown
from dasuite.methods.contract import PLUGIN_PREFIX, Method


@dataclass(frozen=True)
class Script:
    """A user's file, with the modules beside it that it imports, as they once were."""

    path: Path
    name: str  # from the config's folder: it tells copies apart, and the project can still move
    files: tuple[Path, ...]
    content: str

    @property
    def module_name(self) -> str:
        return PLUGIN_PREFIX + fingerprint(self.name, self.content)

    @property
    def helpers(self) -> set[str]:
        """The top-level names of the other files."""
        others = (file.relative_to(self.path.parent) for file in self.files if file != self.path)
        return {file.parts[0].partition(".")[0] for file in others}


@dataclass(frozen=True)
class Origin:
    """Where a method's class comes from, so that another process can load it too."""

    script: Script
    class_name: str

    def load(self) -> type[Method]:
        """The class. From now on, an import of one of its helpers' names finds its own helper."""
        _activate(self.script, _execute(self.script))
        return _class_of(self)

    def make(self, values: Mapping[str, object]) -> Method:
        return configure(self.load(), values)


_origins: dict[type[Method], Origin] = {}
_providers: dict[str, Script] = {}  # whose helper each name stands for at present


def load_plugin(spec: str, folder: Path) -> type[Method]:
    """The class named by `path/to/file.py:ClassName`. This runs the file."""
    file, _, name = spec.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"{spec} does not name a class; write it as file.py:ClassName")
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"{file} does not exist; check the path of the method's file")
    try:
        files = tuple(_Imports(path).files())
        script = Script(path, _name_from(folder.resolve(), path), files, _content(files))
        module = _execute(script)[script.module_name]
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} could not be loaded ({describe(error)}); fix the file") from error
    methods = {
        key: value
        for key, value in vars(module).items()
        if inspect.isclass(value) and issubclass(value, Method) and value is not Method
    }
    if name not in methods:
        raise InputError(f"{file}: {unknown('subclass of dasuite.Method', name, methods)}")
    if inspect.isabstract(methods[name]):
        raise InputError(f"{spec} has no fit(self, task); add one")
    declared(methods[name])
    return Origin(script, name).load()


def identified(cls: type[Method]) -> type[Method]:
    """A class from a script or a notebook may depend on any variable, so each use is new code."""
    if cls not in _origins:
        cls.code = uuid4().hex
    return cls


def origin_of(method: Method) -> Origin | None:
    """None unless the method was loaded from a user's file."""
    return _origins.get(type(method))


class _Imports(ModuleFinder):
    """Finds, without running a file, the modules beside it that it imports anywhere."""

    def __init__(self, file: Path) -> None:
        super().__init__(path=[str(file.parent)], excludes=["dasuite"])
        self.plain_folders: list[Path] = []
        self.run_script(str(file))

    def find_module(self, name: str, path: Any, parent: Any = None) -> Any:
        try:
            return super().find_module(name, path, parent)
        except AttributeError:  # how modulefinder fails on a package with no __init__.py
            self.plain_folders += [Path(folder, name) for folder in path or self.path]
            raise ImportError(name) from None

    def files(self) -> list[Path]:
        found = {
            Path(file) for module in self.modules.values() if (file := vars(module)["__file__"])
        }
        return sorted(found.union(*(folder.rglob("*.py") for folder in self.plain_folders)))


def _name_from(folder: Path, path: Path) -> str:
    same_drive = folder.drive == path.drive
    return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()


def _content(files: tuple[Path, ...]) -> str:
    return fingerprint(*(file.read_bytes() for file in files))


@cache
def _execute(script: Script) -> dict[str, ModuleType]:
    """Run the file. Gives its module and those of the helpers that it imported, by name."""
    import cloudpickle

    if _content(script.files) != script.content:
        raise InputError(f"{script.name} was edited while it was being loaded; run again")
    module = ModuleType(script.module_name)
    module.__file__ = str(script.path)
    _activate(script, {module.__name__: module})
    with redirect_stdout(sys.stderr):  # stdout is for results
        exec(compile(script.path.read_bytes(), script.path, "exec"), vars(module))
    # A cluster may share no files with this process, so the code itself travels to it.
    own = {module.__name__, *script.helpers}
    for name in own & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[name])
    return _modules_under(own)


def _activate(script: Script, modules: Mapping[str, ModuleType]) -> None:
    # A helper may have been edited, or another folder may have had one of the same name.
    displaced = {name for name in script.helpers if _providers.get(name) != script}
    for name in _modules_under(displaced):
        del sys.modules[name]
    _providers.update(dict.fromkeys(displaced, script))
    sys.modules.update(modules)
    folder = str(script.path.parent)
    if displaced or folder not in sys.path:
        sys.path[:] = [folder, *(each for each in sys.path if each != folder)]


def _modules_under(packages: set[str]) -> dict[str, ModuleType]:
    loaded = sys.modules.copy()
    return {name: each for name, each in loaded.items() if name.partition(".")[0] in packages}


@cache
def _class_of(origin: Origin) -> type[Method]:
    code, modules = origin.script.module_name, _execute(origin.script)
    cls: type[Method] = getattr(modules[code], origin.class_name)
    if cls.__module__ not in modules:  # an installed class, which other files may name as well
        cls = type(cls.__name__, (cls,), {"__module__": code, "__doc__": cls.__doc__})
    cls.code, _origins[cls] = code, origin
    return cls
