"""Plug-ins: methods defined in a user's own file.

A plug-in has its own copy of each of the user's modules that it imports. So two plug-ins may have
helpers of one name, and we know which version of each file a run has used.
"""

import inspect
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from importlib import invalidate_caches
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import cloudpickle

from dasuite.arrays import fingerprint
from dasuite.declarations import declared
from dasuite.errors import InputError, describe, unknown
from dasuite.files import relative_path
from dasuite.methods.contract import Method
from dasuite.methods.own_modules import own_file, take_own_modules

UNKNOWN_VERSION = "edited while in use"

_plugins: dict[Path, "Plugin"] = {}
# The hash of the file from which a plug-in imported each module. A namespace package has none.
_versions: dict[ModuleType, str | None] = {}


class Plugin:
    """One version of a user's file, which has been run."""

    def __init__(self, path: Path) -> None:
        self.path, self.modules = path, dict[str, ModuleType]()
        source = path.read_bytes()
        self.content = fingerprint(source)
        invalidate_caches()
        with self.active(), redirect_stdout(sys.stderr):  # Only results go to stdout.
            # Under its file's name, the processes that it starts can import it too.
            is_taken = path.stem in sys.modules or path.stem in sys.stdlib_module_names
            self.module = ModuleType(f"{path.stem}_plugin" if is_taken else path.stem)
            self.module.__file__ = str(path)
            sys.modules[self.module.__name__] = self.module
            exec(compile(source, path, "exec"), vars(self.module))
        self.code = fingerprint(self.content, repr(sorted(self.versions.items())))

    @property
    def versions(self) -> dict[str, str]:
        """The hash of each other module of the user's that it has imported so far."""
        found = {n: _versions[each] for n, each in self.modules.items() if each is not self.module}
        return {name: version for name, version in found.items() if version}

    @contextmanager
    def active(self) -> Iterator[None]:
        """In the block, an import of one of the user's modules gives this plug-in's copy."""
        folder, start, others = str(self.path.parent), time.time(), take_own_modules()
        sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
        sys.modules.update(self.modules)
        try:
            yield
        finally:
            self.modules = take_own_modules()
            callers = {name: each for name, each in others.items() if each not in _versions}
            sys.modules.update(others | self.modules | callers)
            for module in self.modules.values() - _versions.keys():
                self._note(module, start)

    def _note(self, module: ModuleType, imported_after: float) -> None:
        _versions[module] = None
        if not (file := own_file(module)):
            return
        version, modified, now = _hash(file), file.stat().st_mtime, time.time()
        _versions[module] = UNKNOWN_VERSION if imported_after < modified <= now else version
        # Python would trust bytecode after another edit in this second that keeps the size.
        if now - modified < 1:
            Path(cache_from_source(str(file))).unlink(missing_ok=True)
        if file.is_relative_to(self.path.parent):  # A cluster may share no files with us.
            cloudpickle.register_pickle_by_value(module)

    def would_import(self, versions: Mapping[str, str]) -> bool:
        """Whether modules of these names and hashes are what it would now find on the disk."""
        with self.active():
            return all(_version_on_disk(name) == version for name, version in versions.items())

    def is_edited(self) -> bool:
        return _hash(self.path) != self.content or not self.would_import(self.versions)


class Origin(NamedTuple):
    """Where a class that was named as `file.py:ClassName` comes from."""

    plugin: Plugin
    name: str
    code: str  # a fingerprint of the file, its place, and the modules that it imports at once


ORIGINS: dict[type[Method], Origin] = {}


def _hash(file: Path) -> str:
    return fingerprint(file.read_bytes())


def _version_on_disk(name: str) -> str | None:
    with suppress(Exception):  # Finding a module imports its package, which is the user's code.
        spec = find_spec(name)
        return _hash(Path(spec.origin)) if spec and spec.origin else None
    return None


def run_file(file: str | Path, folder: Path = Path()) -> Plugin:
    """Run a user's file, which defines its methods and the tags of its fitted state.

    It is run again only if it has been edited, or a module that it imported has.
    """
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"{file} does not exist; check the path of the method's file")
    try:
        if path not in _plugins or _plugins[path].is_edited():
            _plugins[path] = Plugin(path)
    except (Exception, SystemExit) as error:
        raise InputError(f"{file} could not be loaded ({describe(error)}); fix the file") from error
    return _plugins[path]


def load_plugin(spec: str, folder: Path = Path()) -> type[Method]:
    """The class named by `path/to/file.py:ClassName`."""
    file, _, name = spec.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"{spec} does not name a class; write it as file.py:ClassName")
    plugin = run_file(file, folder)
    methods = {
        key: value
        for key, value in vars(plugin.module).items()
        if inspect.isclass(value) and issubclass(value, Method) and value is not Method
    }
    if name not in methods:
        raise InputError(f"{file}: {unknown('subclass of dasuite.Method', name, methods)}")
    cls = methods[name]
    if inspect.isabstract(cls):
        missing = "fit(self, task)" if "fit" in cls.__abstractmethods__ else "loss(self, step)"
        raise InputError(f"{spec} has no {missing}; add one")
    with plugin.active():
        if cls.__module__ not in (plugin.module.__name__, *plugin.modules):
            # Other files may name a library's class as well, so this one gets a subclass.
            body = {
                "__module__": plugin.module.__name__,
                "__doc__": cls.__doc__,
                "tuned": cls.tuned,
            }
            cls = vars(plugin.module)[name] = type(cls.__name__, (cls,), body)
        declared(cls)
    # The path tells copies apart. It is from the config's folder, so that a project can move.
    ORIGINS[cls] = Origin(
        plugin, name, fingerprint(relative_path(plugin.path, folder), plugin.code)
    )
    return cls
