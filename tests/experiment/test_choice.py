"""Who competes with whom under a selection rule, and when there is no winner."""

import numpy as np
import pytest
from msgspec.structs import replace
from scipy.stats import binomtest

import dasuite
from dasuite.errors import InputError
from dasuite.experiment.records import Record, pack
from dasuite.experiment.selection import mark_selected, sign_test, with_rule
from dasuite.spec import Protocol
from support import save_mat

RULES = ["source-cv", "reverse-validation", "consensus", "oracle"]


def grid(rule, scores=(50, 70, 60), **fields):
    """Three points. Under consensus the middle one wins: it sides with each of the others once."""
    return [
        replace(
            Record(method="m", params={"dim": dim}, source="s", target="t", status="ok"),
            **{"grid": {"dim": [0, 1, 2]}, "select": rule, "accuracy": score} | fields,
            validation_scores={} if rule in RULES[2:] else {rule: score},
            packed_labels=pack(np.array([dim == 0, dim == 2])),
        )
        for dim, score in enumerate(scores)
    ]


def winners(records):
    return [index for index, record in enumerate(mark_selected(records)) if record.selected]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("status", ["failed", "missing", None])
def test_nothing_is_selected_from_an_incomplete_grid(rule, status):
    *finished, last = grid(rule)
    assert winners([*finished, last]) == [1]
    lost = Record(method="", params={}, source="", target="", status=status)
    assert winners([*finished, last.with_outcome_of(lost)] if status else finished) == []


def test_the_first_of_a_tie_wins():
    assert winners(grid("source-cv", (50, 70, 70))) == [1]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("difference", "shares_a_consensus"),
    [
        ({"trial": 1}, False),
        ({"target": "u"}, False),
        ({"benchmark": "other"}, False),
        ({"backbone": {"name": "other"}}, False),
        ({"protocol": Protocol(shots=1)}, False),
        ({"protocol": Protocol(blind=True)}, True),
        ({"protocol": Protocol(preprocess=("l2",))}, True),
        ({"label": "other"}, True),
    ],
)
def test_each_contest_has_its_own_winner(rule, difference, shares_a_consensus):
    one_contest = rule == "consensus" and shares_a_consensus
    assert winners(grid(rule) + grid(rule, **difference)) == ([1] if one_contest else [1, 4])


def test_a_score_never_passes_for_that_of_another_rule():
    with pytest.raises(InputError, match="no score for reverse-validation"):
        with_rule(mark_selected(grid("source-cv")), "reverse-validation")
    assert [each.selection_score for each in mark_selected(grid("oracle"))] == [None] * 3


def test_choose_takes_loop_unless_known_labels_show_better():
    """The target is offset, so the candidates that leave it where it is are wrong together."""
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], 40)
    centres = 3 * rng.normal(size=(3, 6))
    for name, offset in (("s.mat", 0), ("t.mat", 20)):
        save_mat(name, X=rng.normal(size=(120, 6)) + centres[labels] + offset, y=labels)
    for known in (None, {row: labels[row] for row in range(0, 120, 6)}):
        found = dasuite.sweep("choose", src="s.mat", tgt="t.mat", known_labels=known, jobs=1)
        assert [record.name for record in found if record.selected] == ["loop"]
        assert found[0].accuracy > 95


def on_known_labels(*hits):
    protocol = Protocol(known_labels={"0": "a"})
    return [
        Record(
            **{"method": str(number), "params": {}, "source": "s", "target": "t", "status": "ok"},
            **{"select": "known-labels", "protocol": protocol, "known_hits": own},
            validation_scores={"known-labels": 100 * np.mean(own)},
        )
        for number, own in enumerate([[mark == "+" for mark in each] for each in hits])
    ]


@pytest.mark.parametrize(
    ("hits", "winner"),
    [
        (["----+++", "+++++++"], 0),
        (["-----++", "+++++++"], 1),
        (["-----++", "++++++-"], 0),
        (["-------", "+++++--", "+++++++", "+++++++"], 2),
    ],
)
def test_the_first_candidate_gives_way_only_to_one_that_a_sign_test_shows_better(hits, winner):
    assert winners(on_known_labels(*hits)) == [winner]


@pytest.mark.parametrize("seed", range(5))
def test_the_sign_test_is_scipys(seed):
    ours, theirs = np.random.default_rng(seed).random((2, 30)) < [[0.8], [0.5]]
    expected = binomtest((ours & ~theirs).sum(), (ours != theirs).sum(), alternative="greater")
    assert sign_test(ours.tolist(), theirs.tolist()) == pytest.approx(expected.pvalue)


def test_known_labels_are_hidden_from_the_candidate_that_they_test(pair):
    class Memorises(dasuite.Method):
        def fit(self, task):
            seen = dict(zip(map(bytes, task.shots), task.shot_labels, strict=True))
            yield dasuite.Model([seen.get(bytes(row), 0) for row in task.target], None)

    known = {row: row // 12 for row in range(12, 36, 2)}
    keys = {"src": "s.mat", "tgt": "t.mat", "select": "known-labels", "known_labels": known}
    first, second = dasuite.sweep(keys, [Memorises, "logistic"], jobs=1)
    assert first.selection_score == 0 and len(second.known_hits) == 12 and second.selected
