from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import dasuite
import literal
from dasuite.experiment.rules import SCORERS
from dasuite.experiment.selection import agreement_with_vote
from dasuite.experiment.validation import Candidate
from dasuite.methods.baselines.nn import NearestNeighbour
from dasuite.numerics.folds import stratified_folds
from support import (
    TWO_FILES,
    blob_task,
    blobs,
    calls,
    install_plugin,
    invoke,
    records,
    refusal,
    save_mat,
    write,
)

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
    assert SCORERS[rule](Candidate(NearestNeighbour(), task)) == pytest.approx(100 * correct / 45)


@pytest.mark.parametrize("rule", SCORERS)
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


@pytest.mark.parametrize("seed", range(5))
def test_consensus_is_agreement_with_the_majority(seed):
    votes = np.random.default_rng(seed).integers(4, size=(6, 30))
    tallies = [Counter(column) for column in votes.T]
    expected = [
        100
        * np.mean([tally[v] == max(tally.values()) for v, tally in zip(own, tallies, strict=True)])
        for own in votes
    ]
    assert agreement_with_vote(list(votes)) == pytest.approx(expected)


@pytest.fixture
def candidates(pair):
    """Two that agree, under different steps, after two that give one class to every row."""
    mine = install_plugin() + ":Mine"
    methods = f"[{mine}: {{guess: [0, 1]}}, nn: {{preprocess: l2}}, nn: {{preprocess: none}}, svm]"
    return write("c.yaml", f"select: consensus\nmethods: {methods}"), *pair


def test_consensus_chooses_across_methods_and_steps_without_target_labels(candidates):
    def choice():
        return [
            (each["selection_score"], each["selected"]) for each in records("sweep", *candidates)
        ]

    before, (_, _, xt, yt) = choice(), blobs()
    assert len(calls()) == 2  # no extra fit
    (chosen,) = [index for index, (_, selected) in enumerate(before) if selected]
    assert chosen >= 2 and before[chosen][0] == max(before)[0]
    save_mat("t.mat", X=xt, y=np.random.default_rng(0).permutation(yt))
    assert choice() == before
    save_mat("t.mat", X=xt)
    assert choice() == before


def test_the_ranking_and_the_selected_candidates_files(candidates):
    xt = blobs()[2]
    save_mat("t.mat", X=xt)
    files = "--predictions", "p.csv", "--save-model", "m.npz", "--probabilities"
    chosen = (*candidates, "--method", "nn", "--method", "svm")
    table = invoke("sweep", *chosen, *files).stdout
    lines = [line.split() for line in table.splitlines() if line.startswith(("nn ", "svm "))]
    scores = [float(line[2]) for line in lines]
    assert scores == sorted(scores, reverse=True) and "n/a" not in table
    assert [line[-1] == "selected" for line in lines] == [True, False, False]
    (selected,) = [each for each in records("sweep", *chosen) if each["selected"]]
    written = np.loadtxt("p.csv", delimiter=",", skiprows=1)
    assert (
        written[:, 2].tolist() == selected["predictions"] == written[:, 3:].argmax(axis=1).tolist()
    )
    assert dasuite.load_model("m.npz").predict(xt).tolist() == selected["predictions"]


def test_nothing_is_selected_or_written_while_a_candidate_has_failed(candidates):
    Path("calls/on-1-36").write_text("raise")
    found = records("sweep", *candidates, "--predictions", "p.csv", status=1)
    assert not any(each["selected"] for each in found) and not Path("p.csv").exists()


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--method nn", "one task"), ("--src s.mat --tgt t.mat", "one --method")],
)
def test_predictions_need_one_candidate_on_one_task(pair, options, cause):
    assert cause in refusal("sweep", "demo", *options.split(), "--predictions", "p.csv")


def test_changing_the_rule_fits_nothing_that_is_stored(pair):
    config = write("c.yaml", f"methods: [{install_plugin()}:Mine: {{guess: [0, 1]}}]")

    def fits_for(rule):
        before = len(calls())
        found = records("sweep", config, *pair, "--out", "out", "--select", rule)
        assert sum(each["selected"] for each in found) == 1
        return len(calls()) - before

    rules = ["consensus", "oracle", "source-cv", "consensus", "source-cv"]
    assert [fits_for(rule) for rule in rules] == [2, 0, 2 * 3, 0, 0]


def test_a_candidate_whose_steps_are_the_default_anyway_votes_once(pair):
    text = "select: consensus\nmethods: [nn, nn: {preprocess: joint}, nn: {preprocess: l2}]"
    found = records("sweep", write("c.yaml", text), *pair)
    assert [each["protocol"]["preprocess"] for each in found] == [["joint"], ["l2"]]
    clash = "methods: [sa: {label: x}, pca: {label: x, preprocess: joint}]"
    assert "share a cell" in refusal("sweep", write("c.yaml", clash), *pair)


@pytest.mark.parametrize("rule", LABEL_FREE)
def test_a_source_of_one_row_a_class_is_refused_before_any_fit(pair, rule):
    config = write("c.yaml", f"methods: [{install_plugin()}:Mine: {{guess: [0, 1]}}]")
    options = "--select", rule, "--source-per-class", 1
    assert "two rows" in refusal("sweep", config, *pair, *options) and not calls()
