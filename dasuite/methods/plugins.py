"""Methods defined in a user's own file."""

import inspect
import sys
from contextlib import redirect_stdout
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from dasuite.arrays import fingerprint
from dasuite.errors import InputError, describe, unknown
from dasuite.methods.contract import PLUGIN_PREFIX, Method
from dasuite.methods.parameters import declared


def load_plugin(spec: str, folder: Path) -> type[Method]:
    """The class named by `path/to/file.py:ClassName`. This runs the file."""
    file, _, name = spec.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"{spec} does not name a class; write it as file.py:ClassName")
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"{file} does not exist; check the path of the method's file")
    try:
        with redirect_stdout(sys.stderr):  # stdout is for results
            module = _execute(path, *_code_of(path))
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
    methods[name].code = module.__name__
    return methods[name]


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


def _code_of(path: Path) -> tuple[str, frozenset[str]]:
    """A fingerprint of the file and of its helper modules, and the helpers' top-level names."""
    files = _Imports(path).files()
    helpers = {
        file.relative_to(path.parent).parts[0].partition(".")[0] for file in files if file != path
    }
    return fingerprint(*(file.read_bytes() for file in files)), frozenset(helpers)


@cache
def _execute(path: Path, code: str, helpers: frozenset[str]) -> ModuleType:
    # A helper may have been edited, or another folder may have had one of the same name.
    for name in [name for name in sys.modules if name.partition(".")[0] in helpers]:
        del sys.modules[name]
    sys.path.insert(0, str(path.parent))
    module = sys.modules[PLUGIN_PREFIX + code] = ModuleType(PLUGIN_PREFIX + code)
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    # Workers may share no files with this process, so the code itself travels to them.
    for name in {module.__name__, *helpers} & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[name])
    return module
