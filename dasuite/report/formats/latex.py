"""Tables as LaTeX floats that need only booktabs. A wide one is split, and never scaled."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from dasuite.declarations import show
from dasuite.experiment.identity import is_chosen
from dasuite.experiment.records import Record
from dasuite.report.formats.text import one_line
from dasuite.report.options import ReportOptions
from dasuite.report.table import Cell, Table, is_best, transposed
from dasuite.report.wording import WITH_SOURCE, joined, without_source

# Lengths are in TeX's points.
POINTS_PER_INCH = 72.27
PAGE_INCHES = 6.5  # the text of a two-column article
COLUMN_GAP = 18
ROOMY, TIGHT = (8, 3), (7, 1.5)  # the size of the type, and the padding of a cell
MAX_LINES = 42  # of one float, which cannot break across pages
RULES_AND_HEADER = 3  # their height, in lines

# A generous width for each kind of character, in ems.
EMS = {"[.,]": 0.32, " ": 0.38, "-": 0.5, ">": 0.64, "[±=+]": 0.88, "[WMm]": 1.08, "[A-Z]": 0.84}
OTHER_EMS, BOLD = 0.56, 1.14

SYMBOLS = zip(
    "±≥≤≠≈−αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",  # noqa: RUF001
    "pm geq leq neq approx mathord- alpha beta gamma delta epsilon zeta eta theta iota kappa "  # noqa: SIM905
    "lambda mu nu xi pi rho sigma tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi "
    "Sigma Phi Psi Omega".split(),
    strict=True,
)
ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{symbol: f"$\\{name}$" for symbol, name in SYMBOLS},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After \\, a bracket or a star would be read as its argument.
    "*": "{*}",
    "->": r"$\rightarrow$",
}
# pdflatex has ASCII, most of the two Latin blocks after it, and some punctuation.
BEYOND_PDFLATEX = "[^\0-ž–—‘’“”…€→]|[«»ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų]"  # noqa: RUF001
# A label's source. It also stands for the name of the rule that may follow the label.
SOURCE = re.compile("\0[^\1]*\1([^\2]*)\2(?: \\[[^] ]+\\])?")

log = logging.getLogger(__name__)


def with_sources(records: list[Record]) -> list[Record]:
    """The records with their `latex` names in their labels. A note then names any rule."""
    sources = {(record.name, record.select): record.latex for record in records if record.latex}

    def marked(record: Record) -> Record:
        if not (source := sources.get((record.name, record.select))):
            return record
        traits = [*record.traits, f"selected by {record.select}"]
        label = WITH_SOURCE.format(label=record.name, source=source)
        return replace(record, label=label, traits=traits if is_chosen(record) else record.traits)

    return list(map(marked, records))


def as_latex(tables: Sequence[Table], options: ReportOptions) -> str:
    """A float for each table. No two share a label."""
    floats: list[str] = []
    uses = Counter[str]()
    for table in tables:
        label = re.sub(r"[^A-Za-z0-9]+", "-", without_source(table.name)).strip("-")
        uses[label] += 1
        floats += _floats(table, f"{label}-{uses[label]}" if uses[label] > 1 else label, options)
    source = "\n\n".join(floats)
    if characters := joined(*re.findall(BEYOND_PDFLATEX, source), separator=""):
        log.warning(
            "pdflatex cannot set %s with booktabs alone; compile with xelatex or lualatex, and "
            "choose a font that has them with the package fontspec, or ctex for Chinese",
            characters[:20],
        )
    return source


def _floats(table: Table, label: str, options: ReportOptions) -> Iterator[str]:
    page = POINTS_PER_INCH * (options.width or PAGE_INCHES)
    ems = [max(map(_cell_ems, column)) for column in transposed(table.cells)]
    roomy, tight = ([size * em + 2 * padding for em in ems] for size, padding in (ROOMY, TIGHT))
    blocks = table.blocks(tight, page)
    width = max(sum(roomy[column] for column in columns) for columns in blocks)
    kind = "table" if width <= (page - COLUMN_GAP) / 2 else "table*"
    caption = f"{options.caption_latex}\n{_latex(table.caption)}".lstrip("\n")
    font = [rf"\smallskip{_font(*ROOMY)}"]
    if kind == "table*":
        font.append(rf"\ifdim\linewidth<{width:.0f}pt {_font(*TIGHT)}\fi")
    parts = _tabulars_by_float(table, blocks)
    if table.notes:
        parts[-1] += [r"\raggedright", *map(_latex, table.notes), r"\par"]
    head = [rf"\caption{{{caption}}}", rf"\label{{tab:{label}}}"]
    for part in parts:
        yield "\n".join(
            [rf"\begin{{{kind}}}", r"\centering", *head, *font, *part, rf"\end{{{kind}}}"]
        )
        head = [rf"\caption{{{caption} Continued.}}"]


def _tabulars_by_float(table: Table, blocks: list[list[int]]) -> list[list[str]]:
    """Split a long table into floats, and give the source of each one's tabulars."""
    header, *lines = table.texts(_latex, bold=r"\textbf{{{}}}")
    floats: list[list[str]] = []
    height = MAX_LINES
    for start in range(0, len(lines), MAX_LINES):
        part = lines[start : start + MAX_LINES]
        for columns in blocks:
            if height + len(part) > MAX_LINES:
                floats.append([])
                height = 0
            top, *body = (rf"{line} \\" for line in table.aligned([header, *part], columns, " & "))
            sides = ("l" * table.labels).ljust(len(columns), "r")
            # In a box, a table wider than a narrow page stays centred on it.
            floats[-1] += [
                rf"\makebox[\linewidth]{{\begin{{tabular}}{{{sides}}}",
                *(r"\toprule", top, r"\midrule", *body, r"\bottomrule"),
                r"\end{tabular}}\par\smallskip",
            ]
            height += len(part) + RULES_AND_HEADER
    return floats


def _latex(text: str) -> str:
    """The text escaped, with the user's source in place of each label that has one."""
    parts = SOURCE.split(text)
    parts[::2] = (
        re.sub("->|.", lambda x: ESCAPES.get(x[0], x[0]), one_line(p)) for p in parts[::2]
    )
    parts[1::2] = (f"{{{source}}}" for source in parts[1::2])
    return "".join(parts)


def _font(size: int, padding: float) -> str:
    return rf"\fontsize{{{size}}}{{{size + 2}}}\selectfont\setlength{{\tabcolsep}}{{{padding}pt}}"


def _cell_ems(cell: Cell) -> float:
    """The user's source counts as its letters in bold, without its commands."""
    parts = SOURCE.split(show(cell))
    letters = "".join(re.sub(r"\\[a-zA-Z]+|[{}$^_]", "", source) + " " for source in parts[1::2])
    ems = sum(map(_ems, "".join(parts[::2]))) + BOLD * sum(map(_ems, letters))
    return BOLD * ems if is_best(cell) else ems


@cache
def _ems(character: str) -> float:
    return next((ems for kind, ems in EMS.items() if re.match(kind, character)), OTHER_EMS)
