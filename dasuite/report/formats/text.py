"""A table as plain text or Markdown."""

import re
from textwrap import fill

from dasuite.report.table import Table, transposed

WIDTH = 100


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def as_text(table: Table) -> str:
    texts, parts = table.texts(one_line), [_folded(table.caption)]
    widths = [1 + max(map(len, column)) for column in transposed(texts)]
    for columns in table.blocks(widths, WIDTH + 1):
        header, *lines = map(str.rstrip, table.aligned(texts, columns, " "))
        parts.append("\n".join([header, "-" * len(header), *lines]))
    return "\n\n".join([*parts, _folded("\n".join(table.notes))]).rstrip("\n")


def _folded(text: str) -> str:
    """Lines that the user wrote are kept; long ones are folded."""
    return "\n".join(
        fill(one_line(line), WIDTH, subsequent_indent="  ", break_on_hyphens=False)
        for line in text.split("\n")
    )


def as_markdown(table: Table) -> str:
    from tabulate import tabulate

    header, *lines = table.texts(_escaped, bold="**{}**")
    sides = ["left" if column < table.labels else "right" for column in range(len(header))]
    body = tabulate(lines, header, "pipe", disable_numparse=True, colalign=sides)
    return "\n\n".join(
        [*map(_escaped, table.caption.split("\n")), body, *map(_escaped, table.notes)]
    )


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<|&~$]|^[#>+-](?=.)", r"\\\g<0>", one_line(text))
