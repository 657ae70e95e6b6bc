"""Telling, from a table's first lines, where its data starts and what each column is."""

import math
import re
from collections import Counter
from typing import NamedTuple, TypeAlias

from dasuite.data.labels import MISSING
from dasuite.data.names import HOW_TO_NAME, LABEL_WORDS, Names
from dasuite.errors import InputError, unknown
from dasuite.fitted import Fitted

Line: TypeAlias = tuple[int, list[str]]  # its number in the file, and its cells

LABEL_HEADING = re.compile(f"{LABEL_WORDS}|(class|label)[ _]?(label|id|name)")
ROW_NAME_HEADING = re.compile(
    r"|#|unnamed: \d+|index|idx|row|(sample|row|image)?[ _]?id"
    r"|(file|image)[ _]?(name|path)?|path|name"
)


class Columns(Fitted):
    width: int
    headings: tuple[str, ...] = ()


class Layout(NamedTuple):
    start: int  # lines before the data
    used: int  # cells in a line
    features: list[int]
    labels: int | None
    columns: tuple[str, ...]
    notes: tuple[str, ...]


def is_number(cell: str) -> bool:
    try:
        return math.isfinite(float(cell.replace(",", ".")))
    except ValueError:
        return False


def find_layout(name: str, lines: list[Line], names: Names, width: int | None) -> Layout:
    """`width` is the source's, if this is a target: a table exactly that wide has no labels."""
    if names.features:
        raise InputError(
            f"{name}: a table's features are all its other columns; name only the labels"
        )
    start, header = _find_header(name, [cells for _, cells in lines])
    rows = [cells for _, cells in lines[start:]]
    used = max(_extent(header), Counter(map(_extent, rows)).most_common(1)[0][0])
    if header and _extent(header) == used - 1 and len(header) < used:
        header = ["", *header]  # R leaves the heading of its row names out
    headings = [cell.strip().lower() for cell in header[:used]]
    headings += [""] * (used - len(headings)) if header else []
    values = {i: [row[i].strip() for row in rows if i < len(row)] for i in range(used)}

    labels = _named_column(name, names, headings, used)
    kept = {i: cells for i, cells in values.items() if not _is_ignored(headings[i : i + 1], cells)}
    notes = []
    has_text = any(map(_is_text, kept.values()))
    if labels is None and not names.unlabelled and (has_text or len(kept) != width):
        labels = _guess_label_column(name, kept)
        if labels is not None:
            notes.append(f"{name}: took column {labels + 1} as the labels")
    features = [i for i, cells in kept.items() if i != labels and not _is_text(cells)]
    notes += [
        f"{name}: left out column {i + 1}, which holds text or numbers the rows"
        for i, cells in values.items()
        if i != labels and i not in features and any(cells)
    ]
    columns = tuple(headings[i] for i in features) if header else ()
    return Layout(
        start, used, features, None if names.unlabelled else labels, columns, tuple(notes)
    )


def _extent(cells: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)


def _find_header(name: str, rows: list[list[str]]) -> tuple[int, list[str]]:
    """How many lines come before the data, and the one among them that heads the columns."""

    def filled(cells: list[str]) -> int:
        return sum(bool(cell.strip()) for cell in cells)

    numbers = [sum(map(is_number, cells)) for cells in rows]
    usual = Counter(count for count in numbers if count).most_common(1)
    if not usual:
        raise InputError(f"{name} has no rows of numbers; give a table with a row per sample")
    start = next(i for i, count in enumerate(numbers) if 2 * count > usual[0][0])
    first = [cell.strip().lower() for cell in rows[start]]
    counted = [cell for cell in first if is_number(cell)]
    numbered = len(counted) > 2 and counted == [str(i) for i in range(len(counted))]  # by pandas
    below = rows[start + 1 :]
    titled = any(
        LABEL_HEADING.fullmatch(cell)
        and not any(row[i : i + 1] == rows[start][i : i + 1] for row in below)
        for i, cell in enumerate(first)
        if len(cell) > 1
    )
    if below and (numbered or titled):
        return start + 1, rows[start]
    wide = [cells for cells in rows[:start] if 2 * filled(cells) > filled(rows[start])]
    if len(wide) > 1:
        raise InputError(f"{name} has {len(wide)} lines that could be the header; leave only one")
    return start, wide[0] if wide else []


def _named_column(name: str, names: Names, headings: list[str], used: int) -> int | None:
    """The label column as the user or the header names it."""
    wanted = "" if names.unlabelled else (names.labels or "").strip().lower()
    positions = {"first": 0, "last": used - 1} | {str(i + 1): i for i in range(used)}
    if wanted and wanted not in headings:
        if wanted not in positions:
            known = [*headings[:8], *headings[8:][-8:], "first", "last"]
            raise InputError(f"{name}: {unknown('column', wanted, known)}")
        return positions[wanted]
    found = [
        i
        for i, each in enumerate(headings)
        if (each == wanted if wanted else LABEL_HEADING.fullmatch(each))
    ]
    if not wanted and "x" in headings:  # then y is a coordinate
        found = [i for i in found if headings[i] != "y"]
    if len(found) > 1:
        raise _ambiguous(name, " or ".join(f"'{headings[i]}'" for i in found))
    return found[0] if found else None


def _is_ignored(heading: list[str], cells: list[str]) -> bool:
    """Empty columns and row names. In a file sorted by class, row numbers would give it away."""
    if not any(cells):
        return True
    distinct = len(set(cells)) == len(cells) > 2
    if heading:
        return distinct and bool(ROW_NAME_HEADING.fullmatch(heading[0]))
    counting = any(cells == [str(i + first) for i in range(len(cells))] for first in (0, 1))
    return distinct and len(cells) > 9 and (counting or _is_text(cells))


def _guess_label_column(name: str, columns: dict[int, list[str]]) -> int | None:
    """The one column of text, or else the one end column of whole numbers."""
    text = [i for i, cells in columns.items() if _is_text(cells)]
    ends = sorted({min(columns), max(columns)}) if len(columns) > 1 else []
    found = text or [i for i in ends if all(map(_whole, columns[i]))]
    if len(found) > 1:
        raise _ambiguous(name, " or ".join(f"column {i + 1}" for i in found[:5]))
    return found[0] if found else None


def _is_text(cells: list[str]) -> bool:
    """Words, as opposed to numbers, even missing or infinite ones."""
    words = (cell for cell in cells if cell.lower().lstrip("+-") not in {*MISSING, "inf"})
    return any(words) and not any(map(is_number, cells))


def _whole(cell: str) -> bool:
    return is_number(cell) and float(cell.replace(",", ".")).is_integer()


def _ambiguous(name: str, options: str) -> InputError:
    return InputError(
        f"{name}: the labels could be {options}; name the column (a heading, a number from 1, "
        f"first, last or none) {HOW_TO_NAME.format('labels')}"
    )
