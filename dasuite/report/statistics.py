"""Comparing methods across tasks, after Demsar (JMLR 2006): ranks, and tests paired by task."""

import numpy as np
from scipy import stats

from dasuite.arrays import Vector
from dasuite.report.grid import Grid, Line, Score

DECIMALS = 9  # so that rounding error neither makes nor breaks a tie
LEVEL = 0.05


class Ranking:
    """The lines of a grid that have a figure on every task, with their ranks."""

    def __init__(self, grid: Grid) -> None:
        def figures(line: Line) -> list[float]:
            scores = (line.score(task, grid.measure) for task in grid.tasks)
            return [score.mean for score in scores if isinstance(score, Score)]

        self.lines = [line for line in grid.ranked if grid.has(line, grid.measure)]
        if not grid.keeps_order:
            self.lines.sort(key=lambda line: -sum(figures(line)))
        self.figures = np.array([*map(figures, self.lines)])  # methods x tasks

    @property
    def mean_ranks(self) -> Vector:
        ranks: Vector = stats.rankdata(-self.figures.round(DECIMALS), axis=0).mean(axis=1)
        return ranks

    def tests(self) -> tuple[str, float | None]:
        """Friedman's test in words, and the least difference in mean rank that is significant.

        Friedman's test needs three methods, two tasks and something but ties. Nemenyi's gives the
        difference, and is not run if Friedman's finds none.
        """
        figures = self.figures.round(DECIMALS)
        methods, tasks = figures.shape
        words = ""
        if methods > 2 and tasks > 1 and np.ptp(figures, axis=0).any():
            statistic, p = stats.friedmanchisquare(*figures)
            words = f"Friedman's test: chi-squared({methods - 1}) = {statistic:.2f}, p = {p:.3g}."
            if p >= LEVEL:
                return f"{words} The ranks do not differ at the {LEVEL:.0%} level.", None
        q = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf) / np.sqrt(2)
        return words, float(q * np.sqrt(methods * (methods + 1) / (6 * tasks)))


def wilcoxon(differences: Vector) -> float:
    """The two-sided p-value, with the ranks of ties split between wins and losses."""
    if not differences.any():
        return 1
    return float(stats.wilcoxon(differences, zero_method="zsplit").pvalue)


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment of the p-values of several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def indistinguishable(ranks: Vector, critical_difference: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of sorted ranks within the critical difference."""
    lasts = np.searchsorted(ranks, ranks + critical_difference) - 1
    ends, firsts = np.unique(lasts, return_index=True)
    return [(first, last) for first, last in zip(firsts, ends, strict=True) if last > first]
