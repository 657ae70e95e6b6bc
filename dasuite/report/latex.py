"""Tables as LaTeX floats that need only booktabs. A wide one is split, and never scaled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from dasuite.report.labels import split_at_labels
from dasuite.report.render import Table, one_line

# Lengths are in TeX's points.
POINTS_PER_INCH = 72.27
PAGE_INCHES = 6.5  # the text of a two-column article
COLUMN_GAP = 18
FONT, PADDING = 8, 3
TIGHT_FONT, TIGHT_PADDING = 7, 1.5
MAX_LINES = 42  # of one float, which cannot break across pages
RULES_AND_HEADER = 3  # their height, in lines

# Widths in Computer Modern at these sizes, in ems.
WIDTHS = {".": 0.32, ",": 0.32, " ": 0.38, "±": 0.88, "-": 0.5, ">": 0.64, "=": 0.88, "+": 0.88}
CAPITAL, WIDE_LETTER, OTHER, BOLD = 0.84, 1.08, 0.56, 1.14

ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"} | {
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
GREEK = {
    unicodedata.lookup(f"GREEK {case} LETTER {name.upper().replace('LAMBDA', 'LAMDA')}"): name
    for case, names in {
        "SMALL": "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho "
        "sigma tau upsilon phi chi psi omega",
        "CAPITAL": "Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
    }.items()
    for name in names.split()
}
ESCAPES |= {letter: f"$\\{name}$" for letter, name in GREEK.items()}


def as_latex(
    tables: Iterable[Table], sources: Mapping[str, str], inches: float | None = None
) -> Iterator[str]:
    """A float for each table, on a page whose text is that wide. No two share a label.

    `sources` is the LaTeX that users gave for their methods' labels.
    """
    page, uses = POINTS_PER_INCH * (inches or PAGE_INCHES), Counter[str]()
    for table in tables:
        label = re.sub(r"[^A-Za-z0-9]+", "-", table.name).strip("-")
        uses[label] += 1
        if uses[label] > 1:
            label += f"-{uses[label]}"
        yield from _floats(table, label, page, sources)


def escape_latex(text: str) -> str:
    return re.sub("->|.", lambda match: ESCAPES.get(match[0], match[0]), one_line(text))


def _floats(table: Table, label: str, page: float, sources: Mapping[str, str]) -> Iterator[str]:
    tight = _widths(table, sources, TIGHT_FONT, TIGHT_PADDING)
    roomy = _widths(table, sources, FONT, PADDING)
    blocks = list(table.blocks(tight, page))
    width = max(sum(roomy[column] for column in columns) for columns in blocks)
    kind = "table" if width <= (page - COLUMN_GAP) / 2 else "table*"
    parts = list(_tabulars_by_float(table, blocks, sources))
    for number, tabulars in enumerate(parts):
        caption = _latex(f"{table.caption} Continued." if number else table.caption, sources)
        if table.caption_latex:
            caption = f"{table.caption_latex}\n{caption}"
        lines = [rf"\begin{{{kind}}}", r"\centering", rf"\caption{{{caption}}}"]
        if number == 0:
            lines += [rf"\label{{tab:{label}}}"]
        lines += [rf"\smallskip{_font(FONT, PADDING)}"]
        if kind == "table*":
            lines += [rf"\ifdim\linewidth<{width:.0f}pt {_font(TIGHT_FONT, TIGHT_PADDING)}\fi"]
        lines += tabulars
        if table.notes and tabulars is parts[-1]:
            lines += [r"\raggedright", *(_latex(note, sources) for note in table.notes), r"\par"]
        yield "\n".join([*lines, rf"\end{{{kind}}}"])


def _tabulars_by_float(
    table: Table, blocks: list[list[int]], sources: Mapping[str, str]
) -> Iterator[list[str]]:
    """Split a long table into floats, and give the source lines of each one's tabulars."""
    header, *escaped = table.cells(lambda cell: _latex(cell, sources), bold=r"\textbf{{{}}}")
    lines: list[str] = []
    height = 0
    for start in range(0, max(len(escaped), 1), MAX_LINES):
        part = escaped[start : start + MAX_LINES]
        for columns in blocks:
            if lines and height + len(part) > MAX_LINES:
                yield lines
                lines, height = [], 0
            top, *body = (rf"{line} \\" for line in table.aligned([header, *part], columns, " & "))
            sides = "".join("l" if column < table.labels else "r" for column in columns)
            # In a box, a table wider than a narrow page stays centred on it.
            lines += [rf"\makebox[\linewidth]{{\begin{{tabular}}{{{sides}}}", r"\toprule", top]
            lines += [r"\midrule", *body, r"\bottomrule", r"\end{tabular}}\par\smallskip"]
            height += len(part) + RULES_AND_HEADER
    yield lines


def _latex(text: str, sources: Mapping[str, str]) -> str:
    """The text escaped, with the user's source in place of each marked label."""
    parts = split_at_labels(text, sources)
    return "".join(f"{{{source}}}" if source else escape_latex(part) for part, source in parts)


def _font(size: int, padding: float) -> str:
    return rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont\setlength{{\tabcolsep}}{{{padding}pt}}"


def _widths(table: Table, sources: Mapping[str, str], size: int, padding: float) -> list[float]:
    """A generous estimate of each column's width."""
    ems = [
        [
            _cell_ems(cell, sources) * (BOLD if (i, c) in table.best else 1)
            for c, cell in enumerate(cells)
        ]
        for i, cells in enumerate([table.header, *table.body], start=-1)
    ]
    return [2 * padding + size * max(column) for column in zip(*ems, strict=True)]


def _cell_ems(text: str, sources: Mapping[str, str]) -> float:
    """The user's source counts as its letters in bold, without its commands."""
    return sum(
        BOLD * _ems(re.sub(r"\\[a-zA-Z]+|[{}$^_]", "", source) + " ") if source else _ems(part)
        for part, source in split_at_labels(text, sources)
    )


def _ems(text: str) -> float:
    return sum(
        WIDE_LETTER if each in "WMm" else CAPITAL if each.isupper() else WIDTHS.get(each, OTHER)
        for each in text
    )
