"""Who competes with whom under a selection rule, and when there is no winner."""

import numpy as np
import pytest
from msgspec.structs import replace

import dasuite
from dasuite.errors import InputError
from dasuite.experiment.records import Record, pack
from dasuite.experiment.selection import mark_selected, with_rule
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


def test_choose_follows_loop_when_the_readings_split_evenly():
    """The target is mostly of one class, so moving it onto the source mislabels many rows."""
    rng = np.random.default_rng(0)
    for name, sizes in (("s.mat", [40, 40, 40]), ("t.mat", [0, 10, 90])):
        labels = np.repeat([0, 1, 2], sizes)
        save_mat(name, X=rng.normal(size=(len(labels), 6)) + 2 * labels[:, None], y=labels)
    found = dasuite.sweep("choose", src="s.mat", tgt="t.mat", jobs=1)
    right = {record.name for record in found if record.accuracy > 90}
    assert {"loop", "loop population", "logistic", "forest"} <= right
    assert "loop instrument" not in right and len(found) == 7
    assert [record.name in right for record in found if record.selected] == [True]
