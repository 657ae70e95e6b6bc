"""Plug-ins: methods defined in a user's own file.

A plug-in's code is its file and its helpers: the user's own modules that it imports, directly or
not. Several plug-ins may have helpers of the same name, and any of these files may be edited while
this process lives, so each plug-in's modules are put in `sys.modules` just before it is used.
"""

import inspect
import os
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from functools import cache
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from urllib.parse import quote, unquote
from uuid import uuid4

import psutil

from dasuite.arrays import fingerprint
from dasuite.declarations import configure, declared
from dasuite.errors import InputError, describe, unknown
from dasuite.files import relative_path
from dasuite.methods.contract import PLUGIN_PREFIX, Method
from dasuite.methods.own_modules import own_modules


@dataclass(frozen=True)
class Script:
    """One version of a plug-in's code."""

    path: Path
    name: str  # The path from the config's folder tells copies apart, and lets a project move.
    helpers: tuple[tuple[str, Path], ...]  # Each has its module's name and its file.
    content: str  # A fingerprint of all these files.

    @classmethod
    def read(cls, path: Path, name: str) -> "Script":
        helpers = tuple(sorted(own_modules(path, _imported_while_loading[path]).items()))
        return cls(path, name, helpers, _content(path, helpers))

    @property
    def module_name(self) -> str:
        """It spells out the file's path, so that any process can import it; see `_Importer`."""
        return PLUGIN_PREFIX + quote(os.fsencode(self.path)).replace(".", "%2E")

    @property
    def packages(self) -> dict[str, list[Path]]:
        """The helpers' files, by the top-level name that they are imported under."""
        files = defaultdict(list)
        for name, file in self.helpers:
            files[name.partition(".")[0]].append(file)
        return files

    def has_beside_it(self, module: str) -> bool:
        folder, package = self.path.parent, module.partition(".")[0]
        files = self.packages.get(package, ())
        return any(file.parent == folder or file.is_relative_to(folder / package) for file in files)


@dataclass(frozen=True)
class Origin:
    """Where a method's class comes from, so that another process can load it too."""

    script: Script
    class_name: str

    def load(self) -> type[Method]:
        """The class. From now on, an import of one of its helpers' names finds its own helper."""
        if self.script not in _loaded:
            _loaded[self.script] = _modules_of(self.script, _execute(self.script))
        _activate(self.script, _loaded[self.script])
        return _class_of(self)

    def make(self, values: Mapping[str, object]) -> Method:
        return configure(self.load(), values)


_loaded: dict[Script, dict[str, ModuleType]] = {}  # each script's module and its helpers', by name
_origins: dict[type[Method], Origin] = {}
_providers: dict[str, Script] = {}  # for each top-level name, whose helper it now stands for
_imported_while_loading: defaultdict[Path, set[str]] = defaultdict(set)


def load_plugin(spec: str, folder: Path) -> type[Method]:
    """The class named by `path/to/file.py:ClassName`. This runs the file."""
    file, _, name = spec.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"{spec} does not name a class; write it as file.py:ClassName")
    script = run_file(file, folder)
    methods = {
        key: value
        for key, value in vars(_loaded[script][script.module_name]).items()
        if inspect.isclass(value) and issubclass(value, Method) and value is not Method
    }
    if name not in methods:
        raise InputError(f"{file}: {unknown('subclass of dasuite.Method', name, methods)}")
    if inspect.isabstract(methods[name]):
        raise InputError(f"{spec} has no fit(self, task); add one")
    declared(methods[name])
    return Origin(script, name).load()


def run_file(file: str | Path, folder: Path = Path()) -> Script:
    """Run a user's file, which defines its methods and the tags of its fitted state."""
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"{file} does not exist; check the path of the method's file")
    try:
        return _load(path, relative_path(path, folder))
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} could not be loaded ({describe(error)}); fix the file") from error


def identified(cls: type[Method]) -> type[Method]:
    """A class from a script or a notebook may depend on any variable, so each use is new code."""
    if cls not in _origins:
        cls.code = uuid4().hex
    return cls


def origin_of(method: Method) -> Origin | None:
    """None unless the method was loaded from a user's file."""
    return _origins.get(type(method))


def _load(path: Path, name: str) -> Script:
    """Run the file, unless this version of it has been run already."""
    script = Script.read(path, name)
    if script not in _loaded:
        before = set(sys.modules)
        module = _execute(script)
        # Running it may have extended sys.path, or imported modules under computed names.
        _imported_while_loading[path] |= sys.modules.keys() - before
        script = Script.read(path, name)
        _loaded.setdefault(script, _modules_of(script, module))
    return script


def _content(path: Path, helpers: Sequence[tuple[str, Path]]) -> str:
    return fingerprint(path.read_bytes(), *(file.read_bytes() for _, file in helpers))


def _execute(script: Script) -> ModuleType:
    for _, file in script.helpers:
        # Python would trust bytecode after an edit within the same second that keeps the size.
        with suppress(OSError):
            bytecode = Path(cache_from_source(str(file)))
            if bytecode.stat().st_mtime <= file.stat().st_mtime:
                bytecode.unlink()
    module = ModuleType(script.module_name)
    module.__file__ = str(script.path)
    _activate(script, {module.__name__: module})
    _Importer(module.__name__, str(script.path)).exec_module(module)
    if _content(script.path, script.helpers) != script.content:
        raise InputError(f"{script.name} was edited while it was being loaded; run again")
    return module


def _modules_of(script: Script, module: ModuleType) -> dict[str, ModuleType]:
    """The module of a script that has just run, and those of the helpers that it imported."""
    import cloudpickle

    _providers.update(dict.fromkeys(script.packages, script))
    # A cluster may share no files with this process, so the code itself travels to it.
    for name in {module.__name__, *filter(script.has_beside_it, script.packages)}:
        if name in sys.modules:
            cloudpickle.register_pickle_by_value(sys.modules[name])
    return {module.__name__: module} | _imported_from(set(script.packages))


def _activate(script: Script, modules: Mapping[str, ModuleType]) -> None:
    outdated = {name for name in script.packages if _must_import_again(script, name)}
    for name in _imported_from(outdated):
        del sys.modules[name]
    _providers.update(dict.fromkeys(script.packages, script))
    sys.modules.update(modules)
    folder = str(script.path.parent)
    if outdated or folder not in sys.path:
        sys.path[:] = [folder, *(each for each in sys.path if each != folder)]


def _must_import_again(script: Script, package: str) -> bool:
    """Whether what is imported under this name may be another folder's, or an older version."""
    files = script.packages[package]
    if _providers.get(package) == script or any(file.suffix != ".py" for file in files):
        return False  # Compiled modules cannot be imported twice.
    if package in _providers or script.has_beside_it(package):
        return True
    # The calling program may have imported it and set it up, so it is kept unless it was edited.
    return max(file.stat().st_mtime for file in files) > psutil.Process().create_time()


def _imported_from(packages: set[str]) -> dict[str, ModuleType]:
    loaded = sys.modules.copy()
    return {name: each for name, each in loaded.items() if name.partition(".")[0] in packages}


@cache
def _class_of(origin: Origin) -> type[Method]:
    script, modules = origin.script, _loaded[origin.script]
    cls: type[Method] = getattr(modules[script.module_name], origin.class_name)
    if cls.__module__ != script.module_name and not script.has_beside_it(cls.__module__):
        # Other files may name a library's class as well, so this one gets a subclass of its own.
        cls = type(cls.__name__, (cls,), {"__module__": script.module_name, "__doc__": cls.__doc__})
    cls.code, _origins[cls] = fingerprint(script.name, script.content), origin
    return cls


class _Importer(SourceFileLoader):
    """Imports a plug-in by its module's name, as the children of its process pool must.

    That name makes it a submodule of this module. So a new interpreter imports this module first,
    which installs the importer.
    """

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(PLUGIN_PREFIX):
            return None
        file = unquote(name.removeprefix(PLUGIN_PREFIX), errors="surrogateescape")
        return spec_from_file_location(
            name, file, loader=cls(name, file), submodule_search_locations=None
        )

    def get_code(self, fullname: str) -> CodeType:
        """Compile the file afresh, without reading or writing bytecode."""
        return compile(self.get_data(self.path), self.path, "exec")

    def exec_module(self, module: ModuleType) -> None:
        with redirect_stdout(sys.stderr):  # Only results go to stdout.
            super().exec_module(module)


__path__: list[str] = []  # Python looks for submodules only of a module that has this.
sys.meta_path.append(_Importer)
