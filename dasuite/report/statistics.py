"""Comparing methods across tasks: mean ranks, and a paired test against a baseline."""

import numpy as np
from scipy.stats import rankdata, wilcoxon

from dasuite.arrays import Vector
from dasuite.errors import InputError, unknown
from dasuite.report.render import Table
from dasuite.report.summary import Row, Section
from dasuite.report.wording import METRICS, tuned_notice

DECIMALS = 9  # so that rounding error neither makes nor breaks a tie


def statistics_table(section: Section, metric: str, baseline: str | None) -> Table | None:
    """Over the methods that have every task. None if fewer than two do."""
    scored = [(row, row.scores(section.tasks, metric)) for row in section.ranked(metric)]
    rows = [row for row, scores in scored if scores]
    if len(rows) < 2:
        return None
    figures = np.array([[score.mean for score in scores] for _, scores in scored if scores])
    ranks = rankdata(-figures.round(DECIMALS), axis=0).mean(axis=1)
    header = ["Method", "Mean", "Mean rank"]
    lines = [
        [row.title, f"{own.mean():.2f}", f"{rank:.2f}"]
        for row, own, rank in zip(rows, figures, ranks, strict=True)
    ]
    notes = [
        f"{row.title} is left out, as it lacks a task." for row, scores in scored if not scores
    ]
    if baseline and (matches := _matching(rows, baseline)):
        header += ["Win/tie/loss", "p"]
        for index, line in enumerate(lines):
            line += (
                ["-", "-"]
                if index == matches[0]
                else _against(figures[index] - figures[matches[0]])
            )
        notes.append(
            f"p: two-sided Wilcoxon signed-rank test against {rows[matches[0]].title}, "
            "paired by task and not "
            "corrected for multiple comparisons. Tasks that share a domain are not independent."
        )
    elif baseline:
        notes.append(f"No test: {baseline} has no complete row under this protocol.")
    subject = f"{METRICS[metric]} and rank over {section.scope}"
    return Table(
        section.caption(subject), header, lines, notes=notes + tuned_notice(section.records)
    )


def check_baseline(sections: list[Section], baseline: str) -> None:
    matches = [len(_matching(section.rows, baseline)) for section in sections]
    if not any(matches):
        raise unknown(
            "--baseline", baseline, dict.fromkeys(r.title for s in sections for r in s.rows)
        )
    if max(matches) > 1:
        titles = [s.rows[i].title for s in sections for i in _matching(s.rows, baseline)]
        raise InputError(
            f"--baseline {baseline} fits several rows; name one, such as '{titles[0]}'"
        )


def _matching(rows: list[Row], name: str) -> list[int]:
    exact = [i for i, row in enumerate(rows) if row.title.lower() == name.lower()]
    return exact or [
        i for i, row in enumerate(rows) if row.records[0].method.lower() == name.lower()
    ]


def _against(differences: Vector) -> list[str]:
    differences = differences.round(DECIMALS)
    tally = "/".join(str(np.count_nonzero(np.sign(differences) == sign)) for sign in (1, 0, -1))
    return [tally, f"{wilcoxon(differences).pvalue if differences.any() else 1:.3g}"]
