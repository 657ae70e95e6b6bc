"""Figures quoted from the literature. They are displayed and compared, and feed no result."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from dasuite.data.catalogue import INITIALS
from dasuite.data.preprocessing import DEFAULT_STEPS
from dasuite.experiment.results.records import Record
from dasuite.methods.parameters import settings
from dasuite.methods.registry import find_method

# The content of the four SURF domains, by which they are known under any name.
SURF_CHECKSUMS = {
    "2b39df02e999b82edb0c8808b4d7d511": "caltech",
    "06651594389b558881443669df8b2062": "amazon",
    "e9922e7dd14d450b4cd3086f8ca71b01": "webcam",
    "adfa7780f4608f2136e1f997f71216c3": "dslr",
}


@dataclass(frozen=True)
class Published:
    name: str
    table: str
    method: str  # ours, if this row is the one to show beside it
    decimals: int
    tolerance: float | None  # None where the paper's settings are not ours
    cells: dict[str, float]  # by task, as in C-A
    mean: float

    def show(self, value: float) -> str:
        return f"{value:.{self.decimals}f}"


@cache
def published_rows() -> list[Published]:
    text = files("dasuite.report").joinpath("published.csv").read_text(encoding="utf-8")
    return [
        Published(
            name=row["method"],
            table=row["table"],
            method=row["dasuite_method"],
            decimals=int(row["decimals"]),
            tolerance=float(row["tolerance"]) if row["tolerance"] else None,
            cells={task: float(value) for task, value in row.items() if "-" in task},
            mean=float(row["mean"]),
        )
        for row in csv.DictReader(text.splitlines())
    ]


def published_for(record: Record) -> Published | None:
    """The row that `record` belongs beside, if its data, protocol and settings are the paper's."""
    protocol = record.protocol
    row = next((row for row in published_rows() if row.method == record.method), None)
    standard = protocol.preprocess == DEFAULT_STEPS and not (
        protocol.shots or protocol.blind or protocol.source_per_class or record.select
    )
    if row and standard and cell_name(record.task, initials([record])) in row.cells:
        return row if record.params == settings(find_method(record.method)()) else None
    return None


def quoted(record: Record) -> tuple[Published, float] | None:
    """The row of `published_for`, with its figure for the record's task."""
    row = published_for(record)
    return (row, row.cells[cell_name(record.task, initials([record]))]) if row else None


def initials(records: Iterable[Record]) -> dict[str, str]:
    """The papers' letter for each of the records' domains that is a SURF domain."""
    return {
        name: INITIALS[SURF_CHECKSUMS[checksum]]
        for record in records
        for name, checksum in record.checksums.items()
        if checksum in SURF_CHECKSUMS
    }


def cell_name(task: str, letters: dict[str, str]) -> str:
    return "-".join(letters.get(name, "") for name in task.split("->"))
