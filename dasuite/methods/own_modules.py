"""Finding the user's own modules that a file imports, without running any of them.

A module is the user's own unless it belongs to Python, to dasuite or to an installed library.
"""

import ast
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path

import dasuite

IMPORT_FUNCTIONS = ("import_module", "__import__")


def own_modules(file: Path, also: Iterable[str] = ()) -> dict[str, Path]:
    """The file of each own module that `file` imports, directly or not, or that `also` names."""
    invalidate_caches()

    @cache
    def locate(name: str) -> tuple[Path | None, list[str]]:
        """An own module's file, and the folders of its submodules. Another module has neither."""
        parent, _, last = name.rpartition(".")
        if parent:
            return _places(PathFinder.find_spec(last, locate(parent)[1]))
        return _places(_own_top_level(name, file.parent))

    found: dict[str, Path] = {}
    pending = [*_imported_names(file, ""), *also]
    while pending:
        name = pending.pop()
        if not name or name in found:
            continue
        parent = name.rpartition(".")[0]
        pending.append(parent)
        origin, folders = locate(name)
        if origin and origin != file:
            found[name] = origin
            pending += _imported_names(origin, name if folders else parent)
    return found


def _places(spec: ModuleSpec | None) -> tuple[Path | None, list[str]]:
    if spec is None:
        return None, []
    has_file = spec.origin and spec.has_location and Path(spec.origin).is_file()
    origin = Path(str(spec.origin)).resolve() if has_file else None
    return origin, list(spec.submodule_search_locations or ())


def _own_top_level(name: str, folder: Path) -> ModuleSpec | None:
    """Look for a module as Python would with `folder` first on its path."""
    if name in (dasuite.__name__, "__main__", "__mp_main__", *sys.builtin_module_names):
        return None
    spec = PathFinder.find_spec(name, [str(folder)])
    if spec and spec.origin:
        return spec
    if name in sys.stdlib_module_names:
        return None
    spec = PathFinder.find_spec(name, [str(folder), *sys.path])
    if not (spec and spec.origin):  # An editable install may have a finder of its own.
        others = (finder for finder in sys.meta_path if finder is not PathFinder)
        spec = next(filter(None, (finder.find_spec(name, None) for finder in others)), spec)
    origin, folders = _places(spec)
    places = [*map(Path, folders)] or filter(None, [origin])
    return None if all(_holds_libraries(place.parent) for place in places) else spec


def _holds_libraries(folder: Path) -> bool:
    """An installer leaves a .dist-info folder beside each library, wherever it puts them."""
    return (
        folder.is_relative_to(Path(sysconfig.get_path("stdlib")).resolve())
        or not {"site-packages", "dist-packages"}.isdisjoint(folder.parts)
        or any(folder.glob("*.dist-info"))
    )


def _imported_names(file: Path, package: str) -> Iterator[str]:
    """Every name that may be a module which the file imports, inside its functions too."""
    nodes: list[ast.AST] = []
    with suppress(SyntaxError, ValueError):  # If such a file is ever imported, that says why.
        nodes += ast.walk(ast.parse(file.read_bytes())) if file.suffix.lower() == ".py" else ()
    for node in nodes:
        match node:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, aliases, level):
                with suppress(ImportError):  # A relative import may lead out of any package.
                    base = resolve_name("." * level + (module or ""), package)
                    yield from (f"{base}.{alias.name}" for alias in aliases)
            case ast.Call(ast.Name(called) | ast.Attribute(_, called), [ast.Constant(name), *_]):
                if called in IMPORT_FUNCTIONS and isinstance(name, str):
                    yield name
