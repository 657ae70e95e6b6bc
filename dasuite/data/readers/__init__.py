"""Reading files. Each format has a module that gives a plain table or variables.

A module is imported only when a file of its format is read.
"""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from dasuite.data.domain import NO_COLUMNS, as_matrix
from dasuite.data.inputs import Input, Table, Variables
from dasuite.data.tables.headings import find_place
from dasuite.data.tables.schema import Schema
from dasuite.data.text.texts import is_list_of_texts
from dasuite.errors import InputError, describe
from dasuite.spec import FileOptions, Side

FORMATS = {
    ".mat": "matlab",
    **dict.fromkeys((".npz", ".npy"), "numpy_files"),
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".data", ".tab"), "delimited"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "spreadsheet"),
    ".parquet": "frames",
    ".arff": "weka",
    **dict.fromkeys((".libsvm", ".svm", ".svmlight"), "libsvm"),
}
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
LIBSVM_LINE = re.compile(r"[^\s:]+(\s+(\d+|qid):[^\s:,;|]+)*\s*")
# Text in UTF-16 has zero bytes too, but it starts with a byte-order mark or has no control codes.
BINARY = re.compile(r"(?!\xff\xfe|\xfe\xff)(?=.*\0).*[\x01-\x08]", re.DOTALL)

csv.field_size_limit(2**31 - 1)  # A cell may hold a whole document.


class Request(NamedTuple):
    name: str
    path: Path
    side: Side
    options: FileOptions
    part_cells: int | None = None  # about how many to give at a time; None for all at once
    model: Schema = NO_COLUMNS  # of the model that the rows are for
    only_labels: bool = False

    @property
    def suffix(self) -> str:
        return plain_suffix(self.path)

    @property
    def encoding(self) -> str:
        """Python's `utf-8-sig` is UTF-8 with or without a byte-order mark."""
        named = self.options.encoding
        return named if named and named != "utf-8" else "utf-8-sig"

    def open(self, encoding: str = "") -> TextIO:
        library = import_module(COMPRESSIONS.get(self.path.suffix.lower(), "io"))
        stream: TextIO = library.open(
            self.path, "rt", encoding=encoding or self.encoding, newline=""
        )
        return stream


def plain_suffix(path: Path) -> str:
    """`.csv` for both a.csv and a.CSV.gz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def read_input(request: Request, base: Path = Path()) -> Input:
    """What the file holds, with the labels' own file if one is named, relative to `base`."""
    name, _, side, options, *_ = request
    (contents,) = read_parts(request)
    return with_label_file(Input(name, contents, side, options), base)


def held_input(name: str, rows: Any, labels: Any, side: Side, options: FileOptions) -> Input:
    """An array or a data frame. Its `labels` are an array, or else are named as a file's are."""
    if isinstance(labels, str | Path):
        options, labels = replace(options, labels=str(labels)), None
    elif labels is not None:
        options = replace(options, labels=None)
    contents: Table | Variables
    if is_frame(rows) or is_list_of_texts(rows):
        from dasuite.data.readers.frames import frame_table, text_table

        contents = frame_table(name, rows) if is_frame(rows) else text_table(name, rows)
    else:
        contents = Variables({"X": as_matrix(name, rows)})
    return Input(name, contents, side, replace(options, features=None), labels, from_file=False)


def is_frame(value: object) -> bool:
    return hasattr(value, "columns")


def with_label_file(given: Input, base: Path) -> Input:
    """Read the file that the option `labels` names, unless it names a column or a variable."""
    options, contents = given.options, given.contents
    if not options.labels or options.unlabelled:
        return given
    path = base / Path(options.labels).expanduser()
    names = given.headings if isinstance(contents, Table) else list(contents.arrays)
    is_file = plain_suffix(path) in FORMATS or path.is_file()
    if not is_file or find_place(options.labels, names) is not None:
        return given
    file = read_label_file(path, options, given.side)
    return replace(given, options=replace(options, labels=None), labels=file)


def read_label_file(path: Path, options: FileOptions, side: Side = "target") -> Input:
    plain = FileOptions(missing=options.missing, encoding=options.encoding)
    (contents,) = read_parts(Request(path.name, path, side, plain, only_labels=True))
    return Input(path.name, contents, side, plain)


def read_parts(request: Request) -> Iterator[Table | Variables]:
    """The whole file, or successive parts of it if the request and the format allow."""
    path, module = request.path, FORMATS.get(request.suffix, "delimited")
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path")
    try:
        if module == "delimited":
            module = _kind_of_text(request)
        yield from import_module(f"{__name__}.{module}").read(request)
    except (InputError, MemoryError, PermissionError, ImportError):
        raise
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {request.options.encoding or 'UTF-8'} text ({error}); "
            "name its encoding, as in --encoding cp1252 or utf-16, or save it as UTF-8"
        ) from None
    except Exception as error:  # The libraries raise a dozen types for a damaged file.
        raise InputError(
            f"{path} is not a readable {request.suffix} file ({describe(error)[:200]}); "
            "it may be truncated or a saved web page, so download or save it again"
        ) from error


def _kind_of_text(request: Request) -> str:
    """Files of libsvm or of sentences have any suffix, so they are known by their first lines."""
    with request.open("latin-1") as stream:
        if not request.options.encoding and BINARY.match(stream.read(4096)):
            raise InputError(
                f"{request.path} is a binary file; save it as CSV, or give it its format's suffix "
                "if that is .mat, .npz, .npy, .xlsx or .parquet"
            )
    with request.open() as stream:
        rows = list(filter(None, (line.partition("#")[0].strip() for line in islice(stream, 20))))
    if rows and "\0" in rows[0]:
        raise UnicodeError("it holds zero bytes")
    if any(":" in row for row in rows) and all(map(LIBSVM_LINE.fullmatch, rows)):
        return "libsvm"
    from dasuite.data.readers.lines import holds_texts

    return "lines" if not request.only_labels and holds_texts(request) else "delimited"
