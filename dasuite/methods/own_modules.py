"""Telling the user's own modules from those of Python, dasuite and installed libraries."""

import sys
import sysconfig
from functools import cache
from inspect import getattr_static
from pathlib import Path
from types import ModuleType

NOT_OWN = (Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).parents[1].resolve())


def take_own_modules() -> dict[str, ModuleType]:
    """Remove the user's own modules from `sys.modules`, and return them."""
    loaded = {
        name: each for name, each in sys.modules.copy().items() if isinstance(each, ModuleType)
    }
    # A package with no __init__.py has no file, and goes with its modules.
    packages = {name.partition(".")[0] for name, each in loaded.items() if own_file(each)}
    packages -= {"__main__", "__mp_main__"}
    return {name: sys.modules.pop(name) for name in loaded if name.partition(".")[0] in packages}


@cache
def own_file(module: ModuleType) -> Path | None:
    # Plain getattr would load a lazy module.
    file = getattr_static(module, "__file__", None)
    return Path(file) if isinstance(file, str) and is_own(Path(file)) else None


def is_own(file: Path) -> bool:
    return file.is_absolute() and not _holds_libraries(file.parent)


@cache
def _holds_libraries(folder: Path) -> bool:
    """An installer leaves a .dist-info folder beside each library, wherever it puts them."""
    if folder.resolve() in NOT_OWN or folder.name in ("site-packages", "dist-packages"):
        return True
    if str(folder) in sys.path and any(folder.glob("*.dist-info")):
        return True
    return folder != folder.parent and _holds_libraries(folder.parent)
