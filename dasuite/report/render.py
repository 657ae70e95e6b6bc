"""A table as plain text, Markdown or LaTeX. Users' text stays text in each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from textwrap import fill

from tabulate import DataRow, TableFormat, tabulate

TEXT_WIDTH = 100
LATEX_WIDTH = 110  # a wider table would be shrunk past reading
SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
WITHOUT_GRAPHICX = r"\providecommand{\resizebox}[3]{#3}% load graphicx to shrink a wide table"

COMPACT = TableFormat(
    None, None, None, None, None, DataRow("", " ", ""), padding=0, with_header_hide=None
)
BOOKTABS = TableFormat(
    None, None, None, None, None, DataRow("", " & ", r" \\"), padding=0, with_header_hide=None
)
LATEX_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after \\, a bracket or a star would be read as its argument
    "*": "{*}",
    "±": r"$\pm$",
    "->": r"$\rightarrow$",
}


@dataclass(frozen=True)
class Table:
    caption: str
    header: list[str]
    rows: list[list[str]]
    labels: int = 1  # leading columns that name a row, and are repeated when a table is split
    best: set[tuple[int, int]] = field(default_factory=set)  # (row, column)
    notes: list[str] = field(default_factory=list)

    def cells(self, escape: Callable[[str], str], bold: str = "{}") -> list[list[str]]:
        """The header, then the rows."""
        return [
            [
                (bold if (r, c) in self.best else "{}").format(escape(cell))
                for c, cell in enumerate(row)
            ]
            for r, row in enumerate([self.header, *self.rows], start=-1)
        ]

    def alignment(self, columns: int) -> list[str]:
        return ["left"] * self.labels + ["right"] * (columns - self.labels)

    def blocks(self, cells: list[list[str]], width: int) -> Iterator[list[list[str]]]:
        """`cells` in as few groups of columns as fit `width`, about equally many in each."""
        widths = [1 + max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]
        room, values = width + 1 - sum(widths[: self.labels]), widths[self.labels :]
        for count in range(1, len(values) + 1):
            size = -(-len(values) // count)
            starts = range(self.labels, len(widths), size)
            if all(sum(widths[start : start + size]) <= room for start in starts):
                break
        for start in starts:
            yield [row[: self.labels] + row[start : start + size] for row in cells]


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_text(table: Table) -> str:
    parts = []
    for block in table.blocks(table.cells(one_line), TEXT_WIDTH):
        header, *lines = _lines(table, block, COMPACT)
        parts.append("\n".join([header, "-" * len(header), *lines]))
    notes = [wrap(note) for note in table.notes]
    return "\n".join([wrap(table.caption), "", "\n\n".join(parts), *([""] * bool(notes)), *notes])


def wrap(text: str) -> str:
    """Lines that the user wrote are kept; long ones are folded."""
    lines = (one_line(line) for line in text.split("\n"))
    return "\n".join(
        fill(line, TEXT_WIDTH, subsequent_indent="  ", break_on_hyphens=False) for line in lines
    )


def as_markdown(table: Table) -> str:
    header, *rows = table.cells(escape_markdown, bold="**{}**")
    body = tabulate(
        rows, header, "pipe", disable_numparse=True, colalign=table.alignment(len(header))
    )
    return "\n\n".join(
        [*map(escape_markdown, table.caption.split("\n")), body, *map(escape_markdown, table.notes)]
    )


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<|&~$]|^[#>+-](?=.)", r"\\\g<0>", one_line(text))


def as_latex(table: Table) -> str:
    lines = [r"\begin{table}", r"\centering", rf"\caption{{{escape_latex(table.caption)}}}"]
    lines += [r"\smallskip\small\setlength{\tabcolsep}{3pt}", WITHOUT_GRAPHICX]
    for block in table.blocks(table.cells(escape_latex, bold=r"\textbf{{{}}}"), LATEX_WIDTH):
        header, *rows = _lines(table, block, BOOKTABS)
        columns = "".join(side[0] for side in table.alignment(len(block[0])))
        lines += [SHRINK_TO_FIT, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header]
        lines += [r"\midrule", *rows, r"\bottomrule", r"\end{tabular}}\par\smallskip"]
    lines += [rf"{{\scriptsize {escape_latex(note)}\par}}" for note in table.notes]
    return "\n".join([*lines, r"\end{table}"])


def escape_latex(text: str) -> str:
    return re.sub("->|.", lambda match: LATEX_ESCAPES.get(match[0], match[0]), one_line(text))


def _lines(table: Table, block: list[list[str]], style: TableFormat) -> list[str]:
    # As a plain row the header takes no padding, which lets twelve tasks fit the width.
    aligned = table.alignment(len(block[0]))
    return tabulate(block, tablefmt=style, disable_numparse=True, colalign=aligned).splitlines()


RENDERERS = {"table": as_text, "markdown": as_markdown, "latex": as_latex}
