"""Reading files. Each format has a module that gives plain columns or variables.

A module is imported only when a file of its format is read.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import Domain
from dasuite.data.names import Names
from dasuite.data.readers.text import Request, is_libsvm, plain_suffix
from dasuite.data.roles import require_named_columns, settle
from dasuite.errors import InputError, describe
from dasuite.spec import Side

FORMATS = {
    ".mat": "matlab",
    **dict.fromkeys((".npz", ".npy"), "numpy_files"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".data", ".tab"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "spreadsheet"),
    ".arff": "weka",
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), "libsvm"),
}


def read_domain(name: str, path: Path, side: Side, names: Names, base: Path = Path()) -> Domain:
    """The domain in one file, with no other to compare it with."""
    given = read_input(name, path, side, names, base)
    require_named_columns([given])
    return settle([given])[0]


def read_input(name: str, path: Path, side: Side, names: Names, base: Path = Path()) -> Input:
    """What the file holds, with the labels' own file if `names` gives one, relative to `base`."""
    (contents,) = read_parts(Request(name, path, side, names))
    word = names.labels or ""
    file = base / Path(word).expanduser()
    is_inside = contents.find(word) if isinstance(contents, Table) else word in contents.arrays
    is_file = plain_suffix(file) in FORMATS or (file.is_file() and not names.unlabelled)
    if is_inside or not word or not is_file:
        return Input(name, contents, side, names)
    (labels,) = read_parts(Request(file.name, file, side, Names(), only_labels=True))
    return Input(name, contents, side, replace(names, labels=None), Input(file.name, labels, side))


def read_parts(request: Request) -> Iterator[Table | Variables]:
    """The whole file, or successive parts of it if the request and the format allow."""
    path, suffix = request.path, plain_suffix(request.path)
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    try:
        module = FORMATS.get(suffix, "delimited" if request.only_labels else None)
        if module in (None, "delimited") and is_libsvm(path):
            module = "libsvm"
        if module is None:
            kinds = ".mat, .npz, .npy, .csv, .tsv, .txt, .xlsx, .arff or .libsvm"
            raise InputError(f"{path}: this kind of file is not read; save it as {kinds}")
        yield from import_module(f"{__name__}.{module}").read(request)
    except (InputError, MemoryError, PermissionError, ImportError):
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error}); save it as UTF-8") from None
    except Exception as error:  # the libraries raise a dozen types for a damaged file
        raise InputError(
            f"{path} is not a readable {suffix} file ({describe(error)[:200]}); "
            "it may be truncated or a saved web page, so download or save it again"
        ) from error
