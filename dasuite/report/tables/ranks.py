"""Mean ranks over the tasks, and each method's tests against a baseline."""

from collections.abc import Iterator, Sequence

import numpy as np

from dasuite.arrays import Matrix
from dasuite.errors import InputError, some
from dasuite.report.grid import Grid
from dasuite.report.naming import named, only_named
from dasuite.report.table import Cell, Number, Table, cell
from dasuite.report.wording import method_notes, without_source

NAMES = ("title", "first.name", "first.method")  # by which a baseline is known


def ranks_tables(grid: Grid) -> Iterator[Table]:
    from dasuite.report.statistics import LEVEL, Ranking  # SciPy's statistics are slow to import.

    ranking, baseline = Ranking(grid), grid.options.baseline
    lines = ranking.lines
    if len(lines) < 2:
        return
    cells: list[list[Cell]] = [["Method", "Mean", "Mean rank"]]
    for line, figures, rank in zip(lines, ranking.figures, ranking.mean_ranks, strict=True):
        cells.append([line.title, cell(figures.mean(), grid.options), Number(rank, ".2f")])
    notes = [f"{x.title} is left out, as it lacks a task." for x in grid.ranked if x not in lines]
    friedman, difference = ranking.tests()
    if friedman and difference:
        friedman += (
            f" Mean ranks {difference:.2f} or more apart differ at the {LEVEL:.0%} level (Nemenyi)."
        )
    if friedman:
        notes.append(friedman)
    fitting = named(grid.lines, baseline, *NAMES) if baseline else []
    if fitting and fitting[0] in lines:
        title = fitting[0].title
        header = [f"Win/tie/loss vs {title}", "p", "Holm p"]
        tests = [header, *_tests(ranking.figures, lines.index(fitting[0]))]
        cells = [[*own, *more] for own, more in zip(cells, tests, strict=True)]
        notes.append(
            f"Win/tie/loss: the tasks on which the method is above, level with and below "
            f"{title}. p: two-sided Wilcoxon signed-rank test, paired by task; Holm p corrects it "
            f"for the number of methods tested, {len(lines) - 1}."
        )
    elif baseline:
        notes.append(f"No test: {baseline} has no figure for every task under this protocol.")
    if friedman or fitting:
        notes.append("Tasks that share a domain are not independent.")
    caption = grid.caption(f"{grid.metric_heading} and rank over {grid.scope}")
    yield Table(f"ranks-{grid.name}", caption, cells, notes + method_notes(grid.records))


def _tests(figures: Matrix, baseline: int) -> list[Sequence[Cell]]:
    """For each method, its wins, ties and losses against the baseline, its p and its Holm p."""
    from dasuite.report.statistics import DECIMALS, holm, wilcoxon

    differences = (np.delete(figures, baseline, axis=0) - figures[baseline]).round(DECIMALS)
    p_values = np.array([*map(wilcoxon, differences)])
    cells: list[Sequence[Cell]] = [
        [
            f"{sum(own > 0)}/{sum(own == 0)}/{sum(own < 0)}",
            Number(p, ".3g"),
            Number(corrected, ".3g"),
        ]
        for own, p, corrected in zip(differences, p_values, holm(p_values), strict=True)
    ]
    cells.insert(baseline, ["-"] * 3)
    return cells


def check_baseline(grids: Sequence[Grid], baseline: str) -> None:
    """It must name a line of some grid, and no more than one of any."""
    only_named([line for grid in grids for line in grid.lines], "--baseline", [baseline], *NAMES)
    for grid in grids:
        if len(fitting := named(grid.lines, baseline, *NAMES)) > 1:
            titles = some([without_source(line.title) for line in fitting])
            raise InputError(f"--baseline {baseline} fits several lines; name one of {titles}")
