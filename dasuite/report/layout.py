"""What the tables of results share: their options, their cells and their first columns."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from dasuite.declarations import show
from dasuite.report.render import Table
from dasuite.report.sections import DECIMALS, Line, Order, Score


@dataclass(frozen=True)
class TableOptions:
    metric: str = "accuracy"
    decimals: int | None = None  # By default each kind of figure has its own number.
    kinds: Collection[str] = ()  # If any are given, only these are made.
    iterations: bool = False
    order: Order = "mean"
    baseline: str | None = None
    caption: str | None = None
    caption_latex: str | None = None
    label: str | None = None

    def places(self, default: int = DECIMALS) -> int:
        return default if self.decimals is None else self.decimals

    def cell(self, figure: Score | float | str, default: int = DECIMALS) -> str:
        """A figure as it is printed. Text, which says why there is no figure, is kept."""
        if isinstance(figure, str):
            return figure
        return (figure if isinstance(figure, Score) else Score([figure])).text(self.places(default))

    def cells(self, figures: Iterable[Score | float | str], default: int = DECIMALS) -> list[str]:
        return [self.cell(figure, default) for figure in figures]

    def best(self, figures: Sequence[Score | str]) -> list[int]:
        """The places of the highest figures as printed, if there is more than one figure."""
        scores = {i: each for i, each in enumerate(figures) if isinstance(each, Score)}
        means = {i: round(each.mean, self.places()) for i, each in scores.items()}
        top = max(means.values(), default=0)
        return [i for i, mean in means.items() if mean == top and len(means) > 1]

    def best_of_columns(
        self, figures: Sequence[Sequence[Score | str]], first_column: int
    ) -> set[tuple[int, int]]:
        columns = enumerate(zip(*figures, strict=True), start=first_column)
        return {(line, column) for column, own in columns for line in self.best(own)}


def table_of_methods(
    caption: str, lines: Sequence[Line], columns: list[str], cells: list[list[str]]
) -> Table:
    """Put each line's name before its `cells`, with a column for each parameter of a grid."""
    parameters = list(dict.fromkeys(name for line in lines for name in line.point))
    body = [
        [line.name, *(show(line.point[p]) if p in line.point else "" for p in parameters), *own]
        for line, own in zip(lines, cells, strict=True)
    ]
    return Table(caption, ["Method", *parameters, *columns], body, labels=1 + len(parameters))
