"""Comparing methods across tasks, after Demsar (JMLR 2006): ranks, and tests paired by task."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from dasuite.arrays import Matrix, Vector
from dasuite.errors import InputError, unknown
from dasuite.metrics import METRICS
from dasuite.report.labels import unmarked
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table
from dasuite.report.sections import Line, Section, Suite
from dasuite.report.wording import method_notes

DECIMALS = 9  # so that rounding error neither makes nor breaks a tie
LEVEL = 0.05


@dataclass(frozen=True)
class Ranking:
    lines: list[Line]  # the methods that have every task
    figures: Matrix  # methods x tasks
    left_out: list[Line]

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
        """The test's result in words. It needs three methods, two tasks and something but ties."""
        methods, tasks = self.figures.shape
        figures = self.figures.round(DECIMALS)
        if methods < 3 or tasks < 2 or not np.ptp(figures, axis=0).any():
            return ""
        statistic, p = stats.friedmanchisquare(*figures)
        return f"Friedman's test: chi-squared({methods - 1}) = {statistic:.2f}, p = {p:.3g}."


def rank(suite: Suite, metric: str) -> Ranking | None:
    """None if fewer than two methods have every task."""
    lines, figures, left_out = [], [], []
    for across in suite.ordered(metric):
        scores = [
            line.scores(section.tasks, metric) if line else None
            for line, section in zip(across.by_section, suite.sections, strict=True)
        ]
        if all(scores):
            lines.append(across.first)
            figures.append([score.mean for own in scores for score in own or ()])
        else:
            left_out.append(across.first)
    if len(lines) < 2:
        return None
    order = list(range(len(lines)))
    if not suite.keeps_order:
        order.sort(key=lambda i: -sum(figures[i]))
    return Ranking([lines[i] for i in order], np.array(figures)[order], left_out)


def holm(p_values: Vector) -> Vector:
    """Holm's step-down adjustment of the p-values of several tests."""
    order = np.argsort(p_values)
    adjusted = np.empty_like(p_values)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def ranks_table(suite: Suite, options: TableOptions) -> Table | None:
    metric, baseline = options.metric, options.baseline
    if not (ranking := rank(suite, metric)):
        return None
    lines = ranking.lines
    header = ["Method", "Mean", "Mean rank"]
    body = [
        [line.title, options.cell(own.mean()), f"{mean_rank:.2f}"]
        for line, own, mean_rank in zip(lines, ranking.figures, ranking.mean_ranks, strict=True)
    ]
    notes = [f"{line.title} is left out, as it lacks a task." for line in ranking.left_out]
    if friedman := ranking.friedman:
        notes.append(
            f"{friedman} Mean ranks {ranking.critical_difference:.2f} or more apart differ at the "
            f"{LEVEL:.0%} level (Nemenyi)."
        )
    named = _lines_named([*lines, *ranking.left_out], baseline) if baseline else []
    if named and named[0] < len(lines):
        title = lines[named[0]].title
        header += [f"Win/tie/loss vs {title}", "p", "Holm p"]
        for own, cells in zip(body, _test_cells(ranking.figures, named[0]), strict=True):
            own += cells
        notes.append(
            f"Win/tie/loss: the tasks on which the method is above, level with and below "
            f"{title}. p: two-sided Wilcoxon signed-rank test, paired by task; Holm p corrects it "
            f"for the number of methods tested, {len(lines) - 1}."
        )
    elif baseline:
        notes.append(f"No test: {baseline} has no figure for every task under this protocol.")
    if friedman or named:
        notes.append("Tasks that share a domain are not independent.")
    return Table(
        suite.caption(f"{METRICS[metric].heading} and rank over {suite.scope}"),
        header,
        body,
        notes=notes + method_notes(suite.records),
        name=f"ranks-{suite.name}",
    )


def check_baseline(sections: Sequence[Section], baseline: str) -> None:
    fitting = [
        list(
            dict.fromkeys(
                unmarked(section.lines[i].title) for i in _lines_named(section.lines, baseline)
            )
        )
        for section in sections
    ]
    if not any(fitting):
        known = (unmarked(line.title) for section in sections for line in section.lines)
        raise unknown("--baseline", baseline, known)
    if len(titles := max(fitting, key=len)) > 1:
        listed = ", ".join(f"'{title}'" for title in titles[:5])
        if len(titles) > 5:
            listed += ", ..."
        raise InputError(f"--baseline {baseline} fits several lines; name one of {listed}")


def _lines_named(lines: Sequence[Line], name: str) -> list[int]:
    """The indices of the lines with this title, or else this label, or else this method."""
    names = [[*map(unmarked, (x.title, x.records[0].name, x.records[0].method))] for x in lines]
    for kind in range(3):
        for fold in (str, str.lower):
            if found := [i for i, own in enumerate(names) if fold(own[kind]) == fold(name)]:
                return found
    return []


def _test_cells(figures: Matrix, baseline: int) -> list[list[str]]:
    """For each method, its wins, ties and losses against the baseline, its p and its Holm p."""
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
