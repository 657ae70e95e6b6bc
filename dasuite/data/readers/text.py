"""What every reader is asked, and opening a text file that may be compressed."""

import re
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from dasuite.data.names import Names
from dasuite.spec import Side

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
LIBSVM_LINE = re.compile(r"[^\s:]+(\s+(\d+|qid):[^\s:]+)*\s*")


class Request(NamedTuple):
    name: str
    path: Path
    side: Side
    names: Names
    only_labels: bool = False
    part_cells: int | None = None  # about how many to give at a time; None for all at once


def plain_suffix(path: Path) -> str:
    """`.csv` for both a.csv and a.CSV.gz."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() if suffix in COMPRESSIONS else suffix


def open_text(path: Path, errors: str = "strict") -> TextIO:
    library = import_module(COMPRESSIONS.get(path.suffix.lower(), "io"))
    stream: TextIO = library.open(path, "rt", encoding="utf-8-sig", errors=errors)
    return stream


def is_libsvm(path: Path) -> bool:
    """Such files go by any suffix, or none."""
    with open_text(path, errors="replace") as stream:
        lines = [line.partition("#")[0].strip() for line in islice(stream, 20)]
    rows = [line for line in lines if line]
    return any(":" in row for row in rows) and all(map(LIBSVM_LINE.fullmatch, rows))
