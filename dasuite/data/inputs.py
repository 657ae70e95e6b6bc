"""What a user gives for a domain, before anything in it has a role: a table, or named variables."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from dasuite.arrays import AnyArray, Indices
from dasuite.data.tables.headings import find_place
from dasuite.errors import InputError, nearest, unknown
from dasuite.spec import FileOptions, Side

if TYPE_CHECKING:
    from pandas import DataFrame

    from dasuite.data.tables.columns import Column


class Table(NamedTuple):
    frame: "DataFrame"  # Its index holds the numbers, from 1, by which messages refer to its rows.
    decimal: str = "."  # as its cells show it; empty if they do not
    row_names: AnyArray | None = None  # those that a data frame had
    sheet: str = ""  # if its file has several
    skipped: tuple[int, ...] = ()  # the lines that hold text, but neither the header nor a sample
    is_text: bool = False  # whether it is just a list of texts


class Variables(NamedTuple):
    arrays: Mapping[str, Any]  # dense or sparse
    unreadable: Mapping[str, str] = {}  # why, and how to save it instead
    headings: tuple[str, ...] = ()  # of the features
    indexed: bool = False  # as in libsvm: columns are as numbered, up to the last that is used


@dataclass(frozen=True, eq=False)
class Input:
    name: str
    contents: Table | Variables
    side: Side
    options: FileOptions = field(default_factory=FileOptions)
    labels: "Input | AnyArray | None" = None  # if they came on their own
    from_file: bool = True
    part_of: str = ""  # the table that holds it and the other domains
    rows: Indices | None = None  # which of that table's rows it has

    @property
    def seeks_labels(self) -> bool:
        """Whether the user has said nothing of where its labels are."""
        return not self.options.labels and self.labels is None

    @property
    def table(self) -> Table:
        assert isinstance(self.contents, Table)
        return self.contents

    @property
    def file_rows(self) -> Indices:
        return np.arange(len(self.table.frame)) if self.rows is None else self.rows

    @cached_property
    def headings(self) -> list[str]:
        return self.table.frame.columns.tolist()

    @cached_property
    def columns(self) -> list["Column"]:
        from dasuite.data.tables.columns import Column

        options, table = self.options, self.table
        frame = table.frame if self.rows is None else table.frame.iloc[self.rows]
        words = (*options.categorical, *options.text)
        named = {0} if table.is_text else {find_place(word, self.headings) for word in words}
        decimal = options.decimal or table.decimal
        return [
            Column(self.name, place, cells, decimal, options.missing, place in named)
            for place, (_, cells) in enumerate(frame.items())
        ]

    def find(self, word: str) -> "Column | None":
        place = find_place(word, self.headings)
        return None if place is None else self.columns[place]

    def column(self, word: str) -> "Column":
        """The column that the user names, which must be there."""
        if found := self.find(word):
            return found
        known = [*filter(None, self.headings), "first", "last"]
        shown = filter(None, [nearest(word, known), *known[:8], *known[-10:]])
        raise InputError(f"{self.name}: {unknown('column', word, shown)}")

    def row_ids(self, column: "Column | None") -> AnyArray | None:
        """The text of the id column, or without one the names that a data frame gave its rows."""
        if column:
            return column.text.astype(str)
        return None if self.table.row_names is None else self.table.row_names[self.file_rows]
