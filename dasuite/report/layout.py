"""What tables with a method on each line have in common."""

from collections.abc import Iterable, Sequence

from dasuite.declarations import show
from dasuite.report.summary import Row, Score


def row_labels(rows: Sequence[Row]) -> tuple[list[str], list[list[str]]]:
    """The headings of the columns that name a row, and each row's cells in them."""
    grid = list(dict.fromkeys(name for row in rows for name in row.point))
    cells = [
        [r.name, *(show(r.point[name]) if name in r.point else "" for name in grid)] for r in rows
    ]
    return ["Method", *grid], cells


def latex_labels(rows: Iterable[Row]) -> dict[str, str]:
    return {row.records[0].name: row.records[0].latex for row in rows}


def best_cells(scores: Sequence[Sequence[Score | str]], first_column: int) -> set[tuple[int, int]]:
    """The cells that lead their column as printed, where there is more than one to lead."""
    best = set()
    for c, column in enumerate(zip(*scores, strict=True), start=first_column):
        means = {r: round(each.mean, 2) for r, each in enumerate(column) if isinstance(each, Score)}
        top = max(means.values(), default=0)
        best |= {(r, c) for r, mean in means.items() if mean == top and len(means) > 1}
    return best
