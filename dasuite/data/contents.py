"""What a file holds, before anything in it has a role: a table of columns, or named variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices
from dasuite.data.cells import Column
from dasuite.data.headings import are_words, match
from dasuite.errors import InputError, nearest, unknown
from dasuite.spec import FileOptions, Side


def find_place(word: str, headings: Sequence[str]) -> int | None:
    """The place of the column that is named by heading, by number from 1, or as first or last."""
    word = word.strip()
    if word and (place := match([word], headings)[0]) is not None:
        return place
    ends = {"first": 1, "last": len(headings)}
    number = int(word) if word.isdecimal() else ends.get(word.lower(), 0)
    return number - 1 if 1 <= number <= len(headings) else None


@dataclass(frozen=True, eq=False)
class Table:
    columns: Sequence[Column]
    lines: Indices  # each row's number, from 1
    unit: str = "line"  # what those numbers count
    index: AnyArray | None = None  # a data frame's own names for its rows
    sheet: str = ""  # if its file has several
    skipped: tuple[int, ...] = ()  # the lines beneath the header that hold no sample

    @cached_property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns]

    @cached_property
    def is_headed(self) -> bool:
        return are_words(self.headings)

    def find(self, word: str) -> Column | None:
        place = find_place(word, self.headings)
        return None if place is None else self.columns[place]

    def unknown_column(self, name: str, word: str) -> InputError:
        known = [*filter(None, self.headings), "first", "last"]
        shown = dict.fromkeys([*filter(None, [nearest(word, known)]), *known[:8], *known[-10:]])
        return InputError(f"{name}: {unknown('column', word, shown)}")

    def where(self, row: int | np.intp, column: Column) -> str:
        heading = f" ({column.title})" if column.heading else ""
        return f"{self.unit} {self.lines[row]}, column {column.place + 1}{heading}"

    def with_rows(self, rows: AnyArray) -> "Table":
        columns = [replace(column, cells=column.cells[rows]) for column in self.columns]
        index = None if self.index is None else self.index[rows]
        return replace(self, columns=columns, lines=self.lines[rows], index=index)

    def with_marks(self, marks: tuple[str, ...]) -> "Table":
        """The table in which the user's `marks` stand for missing values."""
        if not marks:
            return self
        return replace(self, columns=[replace(column, marks=marks) for column in self.columns])


class Variables(NamedTuple):
    arrays: Mapping[str, Any]  # dense or sparse
    unreadable: Mapping[str, str] = {}  # why, and how to save it instead
    headings: tuple[str, ...] = ()  # of the features
    indexed: bool = False  # as in libsvm: columns are as numbered, up to the last that is used


@dataclass(frozen=True, eq=False)
class Input:
    """One domain as the user gave it."""

    name: str
    contents: Table | Variables
    side: Side
    options: FileOptions = field(default_factory=FileOptions)
    labels: "Input | AnyArray | None" = None  # if they came on their own
    from_file: bool = True
    part_of: str = ""  # the table that holds it and the other domains
    file_rows: Indices | None = None  # its rows' numbers in that table

    @property
    def table(self) -> Table:
        assert isinstance(self.contents, Table)
        return self.contents
