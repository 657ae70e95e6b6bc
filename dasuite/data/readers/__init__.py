"""Reading files. Each format has a module that gives plain columns or variables.

A module is imported only when a file of its format is read.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from dasuite.data.contents import Input, Table, Variables
from dasuite.data.readers.text import Request, is_libsvm, plain_suffix
from dasuite.errors import InputError, describe
from dasuite.spec import FileOptions

FORMATS = {
    ".mat": "matlab",
    **dict.fromkeys((".npz", ".npy"), "numpy_files"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".data", ".tab"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "spreadsheet"),
    ".arff": "weka",
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), "libsvm"),
}


def read_input(request: Request, base: Path = Path()) -> Input:
    """What the file holds, with the labels' own file if one is named, relative to `base`."""
    name, _, side, options, *_ = request
    (contents,) = read_parts(request)
    word = options.labels or ""
    file = base / Path(word).expanduser()
    is_inside = contents.find(word) if isinstance(contents, Table) else word in contents.arrays
    is_file = plain_suffix(file) in FORMATS or (file.is_file() and not options.unlabelled)
    if is_inside or not word or not is_file:
        return Input(name, contents, side, options)
    plain = FileOptions(missing=options.missing, encoding=options.encoding)
    (labels,) = read_parts(Request(file.name, file, side, plain, only_labels=True))
    apart = Input(file.name, labels, side)
    return Input(name, contents, side, replace(options, labels=None), apart)


def read_parts(request: Request) -> Iterator[Table | Variables]:
    """The whole file, or successive parts of it if the request and the format allow."""
    path, suffix = request.path, plain_suffix(request.path)
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    try:
        module = FORMATS.get(suffix, "delimited")
        if module == "delimited" and is_libsvm(request):
            module = "libsvm"
        for part in import_module(f"{__name__}.{module}").read(request):
            yield part.with_marks(request.options.missing) if isinstance(part, Table) else part
    except (InputError, MemoryError, PermissionError, ImportError):
        raise
    except UnicodeError as error:
        remedy = "name its encoding, as in --encoding cp1252 or utf-16, or save it as UTF-8"
        if suffix not in FORMATS:
            remedy += "; the other formats that are read are .mat, .npz, .npy and .xlsx"
        encoding = request.options.encoding or "UTF-8"
        raise InputError(f"{path} is not {encoding} text ({error}); {remedy}") from None
    except Exception as error:  # the libraries raise a dozen types for a damaged file
        raise InputError(
            f"{path} is not a readable {suffix} file ({describe(error)[:200]}); "
            "it may be truncated or a saved web page, so download or save it again"
        ) from error
