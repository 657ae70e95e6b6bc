import numpy as np
import pytest

import literal
from dasuite.experiment.selection.validation import label_free_score
from dasuite.methods.baselines.nn import NearestNeighbour
from dasuite.numerics.folds import stratified_folds
from support import TWO_FILES, blob_task, blobs, invoke, records, refusal, save_mat, write

LABEL_FREE = ["source-cv", "reverse-validation"]


@pytest.fixture
def grid(pair):
    return write(
        "c.yaml",
        TWO_FILES + "tasks: [s->t]\nmethods: [nn, jda: {dim: [1, 2, 5], lambda: [0.01, 1]}]",
    )


@pytest.mark.parametrize("rule", LABEL_FREE)
def test_the_scores_are_as_defined(rule):
    task, correct = blob_task(noise=2), 0
    for seen, held in stratified_folds(task.labels, 3, task.rng()):
        rows, labels = task.source[seen], task.labels[seen]
        if rule == "reverse-validation":
            rows, labels = task.target, literal.nn(rows, labels, task.target)
        correct += np.sum(literal.nn(rows, labels, task.source[held]) == task.labels[held])
    assert label_free_score(rule, NearestNeighbour(), task) == pytest.approx(100 * correct / 45)


@pytest.mark.parametrize("rule", LABEL_FREE)
def test_target_labels_change_no_label_free_selection(grid, rule):
    def choice():
        _, *points = records("sweep", grid, "--select", rule)
        return [(each["selection_score"], each["selected"]) for each in points]

    before, (_, _, xt, yt) = choice(), blobs()
    assert [score for score, selected in before if selected] == [max(before)[0]]
    save_mat("t.mat", X=xt, y=np.random.default_rng(0).permutation(yt))
    assert choice() == before
    save_mat("t.mat", X=xt)
    assert choice() == before


def test_the_oracle_takes_the_best_and_every_table_says_so(grid):
    _, *points = records("sweep", grid, "--select", "oracle", "--out", "out")
    assert [each["accuracy"] for each in points if each["selected"]] == [
        max(each["accuracy"] for each in points)
    ]
    latex = invoke("report", "out", "--iterations", "--format", "latex").stdout
    captions = [line for line in latex.splitlines() if line.startswith(r"\caption")]
    assert len(captions) == 4 and all("oracle" in caption for caption in captions)


def test_with_no_rule_every_point_is_shown_and_none_is_picked(grid):
    assert [each["selected"] for each in records("sweep", grid)] == [False] * 7
    assert sum(line.startswith("jda") for line in invoke("sweep", grid).stdout.splitlines()) == 6


def test_the_oracle_needs_target_labels(grid):
    save_mat("t.mat", X=blobs()[2])
    assert "has no labels" in refusal("sweep", grid, "--select", "oracle")
