"""What every reader is asked, and opening a text file that may be compressed."""

import re
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from dasuite.spec import FileOptions, Side

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
LIBSVM_LINE = re.compile(r"[^\s:]+(\s+(\d+|qid):[^\s:]+)*\s*")


class Request(NamedTuple):
    name: str
    path: Path
    side: Side
    options: FileOptions
    only_labels: bool = False
    part_cells: int | None = None  # about how many to give at a time; None for all at once
    headings: tuple[str, ...] | None = None  # those of a partner or a model, if there is one

    @property
    def encoding(self) -> str:
        """Python's `utf-8-sig` is UTF-8 with or without a byte-order mark."""
        named = self.options.encoding
        return named if named and named != "utf-8" else "utf-8-sig"


def plain_suffix(path: Path) -> str:
    """`.csv` for both a.csv and a.CSV.gz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def open_text(request: Request) -> TextIO:
    library = import_module(COMPRESSIONS.get(request.path.suffix.lower(), "io"))
    stream: TextIO = library.open(request.path, "rt", encoding=request.encoding, newline="")
    return stream


def is_libsvm(request: Request) -> bool:
    """Such files have any suffix, or none, so they are known by their first lines."""
    with open_text(request) as stream:
        lines = [line.partition("#")[0].strip() for line in islice(stream, 20)]
    rows = [line for line in lines if line]
    return any(":" in row for row in rows) and all(map(LIBSVM_LINE.fullmatch, rows))
