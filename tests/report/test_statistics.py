import re
from itertools import product

import numpy as np
import pytest
from scipy.stats import chi2, rankdata, wilcoxon

from dasuite.report.statistics import holm, indistinguishable
from made_up import cells, record, row, saved, words
from support import invoke, refusal

FIGURES = np.random.default_rng(0).normal([[50], [51], [53], [50.5]], 1, (4, 14))
RUNS = [each for label, own in zip("ABCD", FIGURES, strict=True) for each in row(label, own)]


def ranks_table(records, *options):
    return invoke("report", saved(records), "--table", "ranks", *options).stdout


def test_ranks_and_friedmans_test_follow_their_definitions():
    ranks = (1 + (FIGURES[:, None] < FIGURES).sum(axis=1)).mean(axis=1)
    statistic = 12 * 14 / (4 * 5) * (np.sum(ranks**2) - 4 * 5**2 / 4)
    output = ranks_table(RUNS)
    assert [cells(output, label)[0][1] for label in "ABCD"] == [f"{each:.2f}" for each in ranks]
    assert f"chi-squared(3) = {statistic:.2f}, p = {chi2.sf(statistic, 3):.3g}" in output


def test_the_critical_difference_is_demsars():
    assert "Mean ranks 1.25 or more apart differ" in words(ranks_table(RUNS))


def test_nemenyis_test_is_run_only_if_friedmans_is_significant():
    output = ranks_table(row("A", [1, 2, 3]) + row("B", [2, 3, 1]) + row("C", [3, 1, 0]))
    assert "Friedman" in output and "do not differ" in output and "Nemenyi" not in output


def test_wilcoxons_test_splits_ties_between_wins_and_losses():
    differences = np.array([0, 0, 0, 0, 1, 2, 3, 4, 5, 6])
    ranks = rankdata(np.abs(differences))
    signs = np.array(list(product([1, -1], repeat=len(ranks)))) * np.sign(differences)
    wins = (signs > 0) @ ranks + (signs == 0) @ ranks / 2
    output = ranks_table(row("A", differences) + row("B", [0] * 10), "--baseline", "B")
    assert cells(output, "A")[0][2:4] == ["6/4/0", f"{2 * np.mean(wins >= wins[0]):.3g}"]
    # On many tasks, dropping the ties would give another p.
    many = np.r_[np.zeros(12), np.arange(1, 9), -3]
    output = ranks_table(row("A", many) + row("B", 0 * many), "--baseline", "B")
    split, dropped = (f"{wilcoxon(many, zero_method=x).pvalue:.3g}" for x in ("zsplit", "wilcox"))
    assert cells(output, "A")[0][3] == split != dropped


def test_wins_are_the_rows_and_p_is_corrected():
    output = ranks_table(RUNS, "--baseline", "B")
    p_values = np.array([wilcoxon(FIGURES[i], FIGURES[1]).pvalue for i in (0, 2, 3)])
    for label, own, p, corrected in zip("ACD", (0, 2, 3), p_values, holm(p_values), strict=True):
        wins = np.sum(FIGURES[own] > FIGURES[1])
        expected = [f"{wins}/0/{14 - wins}", f"{p:.3g}", f"{corrected:.3g}"]
        assert cells(output, label)[0][2:] == expected
    assert "Win/tie/loss vs B" in output and cells(output, "B")[0][2:] == ["-"] * 3


def test_holms_adjustment():
    found = holm(np.array([0.04, 0.01, 0.6, 0.011, 0.9]))
    assert found == pytest.approx([0.12, 0.05, 1, 0.05, 1])


def test_ties_are_no_error_and_rounding_breaks_none():
    runs = row("A", [0.3, 1]) + row("B", [0.1 + 0.2, 1]) + row("C", [0.3, 1])
    output = ranks_table(runs, "--baseline", "A")
    assert cells(output, "B") == [["0.65", "2.00", "0/2/0", "1", "1"]] and "Friedman" not in output


def test_the_tasks_of_all_benchmarks_are_tested_together():
    figures = {"one": {"A": [1, 2], "B": [2, 3], "C": [9, 9]}, "two": {"A": [9], "B": [4]}}
    runs = [
        r for b, rows in figures.items() for each in rows.items() for r in row(*each, benchmark=b)
    ]
    output = ranks_table(runs, "--baseline", "A")
    assert cells(output, "B")[0][:3] == ["3.00", "1.33", "2/0/1"] and "C is left out" in output
    assert "No test: C" in ranks_table(runs, "--baseline", "C")


def test_any_row_can_be_the_baseline():
    def grid(label, values, **fields):
        return [record(label, params={"a": a}, grid={"a": values}, **fields) for a in values]

    chosen = {"select": "oracle", "selected": True}
    runs = [record("ours"), record("Ours"), *grid("Grid", [1, 2]), *grid("Tuned", [1], **chosen)]
    runs += grid("Twice", [1], **chosen) + grid("Twice", [2], **chosen)
    for name, title in [("Ours", "Ours"), ("tuned", "Tuned [oracle]"), ("grid a=2", "Grid a=2")]:
        assert f"vs {title} " in ranks_table(runs, "--baseline", name)
    for label in ("Grid", "Twice"):
        offered = re.findall("'(.*?)'", refusal("report", "r.json", "--baseline", label))
        assert len(offered) == 2
        assert all(f"vs {each} " in ranks_table(runs, "--baseline", each) for each in offered)
    assert "unknown --baseline" in refusal("report", "r.json", "--baseline", "svm")


@pytest.mark.parametrize("seed", range(5))
def test_a_bar_joins_exactly_the_methods_within_the_critical_difference(seed):
    ranks = np.sort(np.random.default_rng(seed).uniform(1, 8, 8))
    bars = indistinguishable(ranks, 1.5)
    for i, j in zip(*np.triu_indices(8, 1), strict=True):
        assert any(first <= i and j <= last for first, last in bars) == (ranks[j] - ranks[i] < 1.5)
    assert len({last for _, last in bars}) == len(bars)
