"""Comparing methods across tasks, after Demsar (JMLR 2006): ranks, and tests paired by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from dasuite.arrays import Matrix, Vector
from dasuite.errors import InputError, unknown
from dasuite.report.layout import latex_labels
from dasuite.report.overview import Suite
from dasuite.report.render import Table
from dasuite.report.summary import Row, Section
from dasuite.report.wording import METRICS, method_notes

DECIMALS = 9  # so that rounding error neither makes nor breaks a tie
LEVEL = 0.05


@dataclass(frozen=True)
class Ranking:
    rows: list[Row]  # the methods that have every task
    figures: Matrix  # methods x tasks
    left_out: list[Row]

    @cached_property
    def mean_ranks(self) -> Vector:
        ranks: Vector = stats.rankdata(-self.figures.round(DECIMALS), axis=0).mean(axis=1)
        return ranks

    @property
    def critical_difference(self) -> float:
        """The least difference in mean rank that Nemenyi's test finds significant."""
        methods, tasks = self.figures.shape
        q = stats.studentized_range.ppf(1 - LEVEL, methods, np.inf) / np.sqrt(2)
        return float(q * np.sqrt(methods * (methods + 1) / (6 * tasks)))

    @property
    def friedman(self) -> str:
        """Empty with fewer than three methods, with one task, or with nothing but ties."""
        methods, tasks = self.figures.shape
        figures = self.figures.round(DECIMALS)
        if methods < 3 or tasks < 2 or not np.ptp(figures, axis=0).any():
            return ""
        statistic, p = stats.friedmanchisquare(*figures)
        return f"Friedman's test: chi-squared({methods - 1}) = {statistic:.2f}, p = {p:.3g}."


def rank(suite: Suite, metric: str) -> Ranking | None:
    """None if fewer than two methods have every task."""
    rows, figures, left_out = [], [], []
    for line in suite.lines(metric):
        scores = [
            row.scores(section.tasks, metric) if row else None
            for row, section in zip(line.rows, suite.sections, strict=True)
        ]
        if all(scores):
            rows.append(line.first)
            figures.append([score.mean for own in scores for score in own or ()])
        else:
            left_out.append(line.first)
    if len(rows) < 2:
        return None
    order = sorted(range(len(rows)), key=lambda i: 0 if suite.keeps_order else -sum(figures[i]))
    return Ranking([rows[i] for i in order], np.array(figures)[order], left_out)


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment of the p-values of several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def statistics_table(suite: Suite, metric: str, baseline: str | None) -> Table | None:
    if not (ranking := rank(suite, metric)):
        return None
    rows = ranking.rows
    header = ["Method", "Mean", "Mean rank"]
    lines = [
        [row.title, f"{own.mean():.2f}", f"{mean_rank:.2f}"]
        for row, own, mean_rank in zip(rows, ranking.figures, ranking.mean_ranks, strict=True)
    ]
    notes = [f"{row.title} is left out, as it lacks a task." for row in ranking.left_out]
    if friedman := ranking.friedman:
        notes.append(
            f"{friedman} Mean ranks {ranking.critical_difference:.2f} or more apart differ at the "
            f"{LEVEL:.0%} level (Nemenyi)."
        )
    named = matching([*rows, *ranking.left_out], baseline) if baseline else []
    if named and named[0] < len(rows):
        title = rows[named[0]].title
        header += [f"Win/tie/loss vs {title}", "p", "Holm p"]
        for line, cells in zip(lines, _against(ranking.figures, named[0]), strict=True):
            line += cells
        notes.append(
            f"Win/tie/loss: the tasks on which the row's method is above, level with and below "
            f"{title}. p: two-sided Wilcoxon signed-rank test, paired by task; Holm p corrects it "
            f"for the number of rows tested, {len(rows) - 1}."
        )
    elif baseline:
        notes.append(f"No test: {baseline} has no complete row under this protocol.")
    notes += ["Tasks that share a domain are not independent."] * bool(friedman or named)
    return Table(
        suite.caption(f"{METRICS[metric]} and rank over {suite.scope}"),
        header,
        lines,
        notes=notes + method_notes(suite.records),
        name=f"ranks-{suite.name}",
        latex=latex_labels(rows),
    )


def check_baseline(sections: Sequence[Section], baseline: str) -> None:
    fitting = [
        list(dict.fromkeys(section.rows[i].title for i in matching(section.rows, baseline)))
        for section in sections
    ]
    if not any(fitting):
        raise unknown("--baseline", baseline, (r.title for s in sections for r in s.rows))
    if len(titles := max(fitting, key=len)) > 1:
        listed = ", ".join(f"'{title}'" for title in titles[:5]) + ", ..." * (len(titles) > 5)
        raise InputError(f"--baseline {baseline} fits several rows; name one of {listed}")


def matching(rows: Sequence[Row], name: str) -> list[int]:
    """The rows of that title as tables print it, or else of that label, or else of that method."""
    names = [(row.title, row.records[0].name, row.records[0].method) for row in rows]
    for kind in range(3):
        for fold in (str, str.lower):
            if found := [i for i, own in enumerate(names) if fold(own[kind]) == fold(name)]:
                return found
    return []


def _against(figures: Matrix, baseline: int) -> list[list[str]]:
    differences = (np.delete(figures, baseline, axis=0) - figures[baseline]).round(DECIMALS)
    p_values = np.array([stats.wilcoxon(own).pvalue if own.any() else 1.0 for own in differences])
    cells = [
        [
            "/".join(str(np.count_nonzero(np.sign(own) == sign)) for sign in (1, 0, -1)),
            f"{p:.3g}",
            f"{corrected:.3g}",
        ]
        for own, p, corrected in zip(differences, p_values, holm(p_values), strict=True)
    ]
    cells.insert(baseline, ["-"] * 3)
    return cells
