"""A table whose figures are still numbers. The modules in `formats/` write it out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil
from typing import TypeAlias, TypeVar

from dasuite.declarations import show
from dasuite.report.grid import Grid, Score
from dasuite.report.options import ReportOptions

T = TypeVar("T")


@dataclass
class Number:
    """It is rounded as it is printed, so every format and the choice of the best agree."""

    value: float
    format: str
    spread: float | None = None
    is_best: bool = False

    def __post_init__(self) -> None:
        self.value = float(format(self.value, self.format))
        self.spread = self.spread and float(format(self.spread, self.format))

    def __str__(self) -> str:
        spread = "" if self.spread is None else f"±{self.spread:{self.format}}"
        return f"{self.value:{self.format}}{spread}"


# A plain number is a count or a setting, and is never rounded. Text may say why a figure is absent.
Cell: TypeAlias = Number | str | float


@dataclass(frozen=True)
class Table:
    name: str  # by which LaTeX refers to it
    caption: str
    cells: Sequence[Sequence[Cell]]  # the header, and then each line
    notes: Sequence[str] = ()
    labels: int = 1  # how many columns name a line; they are repeated if the table is split

    def texts(self, escape: Callable[[str], str], bold: str = "{}") -> list[list[str]]:
        """Each cell as escaped text, with the best figures in `bold`."""
        return [
            [(bold if is_best(cell) else "{}").format(escape(show(cell))) for cell in line]
            for line in self.cells
        ]

    def blocks(self, widths: Sequence[float], room: float) -> list[list[int]]:
        """Split the columns into as few groups as fit `room`, with about equally many in each."""
        labels, figures = range(self.labels), range(self.labels, len(widths))
        for count in range(1, len(figures) + 1):
            size = ceil(len(figures) / count)
            blocks = [[*labels, *figures[at : at + size]] for at in range(0, len(figures), size)]
            if all(sum(widths[column] for column in block) <= room for block in blocks):
                break
        return blocks

    def aligned(self, texts: list[list[str]], columns: list[int], separator: str) -> list[str]:
        """Those `columns` of `texts`, padded so that labels line up left and figures right."""
        widths = [max(map(len, column)) for column in transposed(texts)]
        return [
            separator.join(
                line[c].ljust(widths[c]) if c < self.labels else line[c].rjust(widths[c])
                for c in columns
            )
            for line in texts
        ]


def is_best(cell: Cell) -> bool:
    return isinstance(cell, Number) and cell.is_best


def transposed(lines: Iterable[Sequence[T]]) -> list[Sequence[T]]:
    return list(zip(*lines, strict=True))


def cell(figure: Score | float | str, options: ReportOptions, decimals: int = 2) -> Cell:
    """A figure with these decimals, unless the user asked for others. Text is kept."""
    if isinstance(figure, str):
        return figure
    score = figure if isinstance(figure, Score) else Score([figure])
    places = decimals if options.decimals is None else options.decimals
    return Number(score.mean, f".{places}f", score.spread(options))


def cells(
    figures: Iterable[Score | float | str], options: ReportOptions, decimals: int = 2
) -> list[Cell]:
    return [cell(figure, options, decimals) for figure in figures]


def contest(figures: Iterable[Score | str], options: ReportOptions) -> list[Cell]:
    """Cells in which the highest figures, as printed, are marked. One alone is not."""
    found = cells(figures, options)
    numbers = [each for each in found if isinstance(each, Number)]
    if len(numbers) > 1:
        best = max(each.value for each in numbers)
        for each in numbers:
            each.is_best = each.value == best
    return found


def table_of_methods(
    grid: Grid, name: str, subject: str, columns: Iterable[Sequence[Cell]], notes: Sequence[str]
) -> Table:
    """Before the `columns`, put the names of the ranked lines and the parameters of any search."""
    lines = grid.ranked
    labels = [["Method", *(line.name for line in lines)]]
    for parameter in dict.fromkeys(each for line in lines for each in line.point):
        labels.append([parameter, *(show(line.point.get(parameter, "")) for line in lines)])
    return Table(name, grid.caption(subject), transposed([*labels, *columns]), notes, len(labels))
