"""Methods defined in a user's own file."""

import inspect
import sys
from functools import cache
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

import cloudpickle

from dasuite.arrays import fingerprint
from dasuite.errors import InputError, describe, unknown
from dasuite.methods.contract import Method
from dasuite.methods.parameters import declared

PREFIX = "dasuite_plugin_"


def load_plugin(spec: str, folder: Path) -> type[Method]:
    """The class named by `path/to/file.py:ClassName`. This runs the file."""
    file, _, name = spec.rpartition(":")
    if not file.lower().endswith(".py"):
        raise InputError(f"{spec} does not name a class; write it as file.py:ClassName")
    path = (folder / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"{file} does not exist; check the path of the method's file")
    try:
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


def _code_of(path: Path) -> tuple[str, tuple[str, ...]]:
    """A fingerprint of the file and of the modules beside it that it imports, and their names."""
    finder = ModuleFinder(path=[str(path.parent)], excludes=["dasuite"])
    finder.run_script(str(path))
    files = {name: vars(module)["__file__"] for name, module in finder.modules.items()}
    sources = [Path(files[name]).read_bytes() for name in sorted(files) if files[name]]
    return fingerprint(*sources), tuple(
        name for name in files if files[name] and name != "__main__"
    )


@cache
def _execute(path: Path, code: str, helpers: tuple[str, ...]) -> ModuleType:
    module = sys.modules[PREFIX + code] = ModuleType(PREFIX + code)
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    # Workers may share no files with this process, so the code itself travels to them.
    for name in {module.__name__, *helpers} & sys.modules.keys():
        cloudpickle.register_pickle_by_value(sys.modules[name])
    return module
