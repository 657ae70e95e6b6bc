"""A table as plain text or Markdown. Users' text stays text in each."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from math import ceil
from textwrap import fill

TEXT_WIDTH = 100


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    body: list[list[str]]  # the cells of each line
    labels: int = 1  # how many columns name a line; they are repeated if the table is split
    best: set[tuple[int, int]] = field(default_factory=set)  # (line, column)
    notes: list[str] = field(default_factory=list)
    name: str = "results"  # by which LaTeX refers to it
    caption_latex: str = ""  # the user's own source, with which a LaTeX caption begins

    def cells(self, escape: Callable[[str], str], bold: str = "{}") -> list[list[str]]:
        """The header's cells and then each line's, escaped, with the best ones in `bold`."""
        return [
            [
                (bold if (i, c) in self.best else "{}").format(escape(cell))
                for c, cell in enumerate(line)
            ]
            for i, line in enumerate([self.header, *self.body], start=-1)
        ]

    def blocks(self, widths: Sequence[float], room: float) -> Iterator[list[int]]:
        """Split the columns into as few groups as fit `room`, with about equally many in each."""
        room -= sum(widths[: self.labels])
        values = len(widths) - self.labels
        for count in range(1, values + 1):
            size = ceil(values / count)
            starts = range(self.labels, len(widths), size)
            if all(sum(widths[start : start + size]) <= room for start in starts):
                break
        for start in starts:
            yield [*range(self.labels), *range(start, min(start + size, len(widths)))]

    def aligned(self, cells: list[list[str]], columns: list[int], separator: str) -> list[str]:
        """Those `columns` of `cells`, padded so that labels line up left and figures right."""
        widths = {column: max(len(line[column]) for line in cells) for column in columns}
        return [
            separator.join(
                line[c].ljust(widths[c]) if c < self.labels else line[c].rjust(widths[c])
                for c in columns
            )
            for line in cells
        ]


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_text(table: Table) -> str:
    cells, parts = table.cells(one_line), []
    widths = [1 + max(map(len, column)) for column in zip(*cells, strict=True)]
    for columns in table.blocks(widths, TEXT_WIDTH + 1):
        header, *lines = map(str.rstrip, table.aligned(cells, columns, " "))
        parts.append("\n".join([header, "-" * len(header), *lines]))
    notes = [wrap(note) for note in table.notes]
    return "\n\n".join(filter(None, [wrap(table.caption), *parts, "\n".join(notes)]))


def wrap(text: str) -> str:
    """Lines that the user wrote are kept; long ones are folded."""
    lines = (one_line(line) for line in text.split("\n"))
    return "\n".join(
        fill(line, TEXT_WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def as_markdown(table: Table) -> str:
    from tabulate import tabulate

    header, *lines = table.cells(escape_markdown, bold="**{}**")
    sides = ["left" if column < table.labels else "right" for column in range(len(header))]
    body = tabulate(lines, header, "pipe", disable_numparse=True, colalign=sides)
    return "\n\n".join(
        [*map(escape_markdown, table.caption.split("\n")), body, *map(escape_markdown, table.notes)]
    )


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<|&~$]|^[#>+-](?=.)", r"\\\g<0>", one_line(text))
