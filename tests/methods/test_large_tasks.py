"""`loop` on a sample of a large task."""

import numpy as np
import pytest

import dasuite
from dasuite.data.benchmarks import NAMES, find_benchmark
from dasuite.methods.registry import find_method
from support import blobs, invoke, make_task, save_mat


@pytest.mark.parametrize("seed", range(5))
def test_a_sample_keeps_rare_classes_and_every_shot(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(4), [3000, 900, 60, 2]))
    rows = np.c_[np.arange(len(labels)), labels].astype(float)
    task = make_task(rows, labels, rows + 0.5, shots=rows[:700], shot_labels=labels[:700])
    sample = task.sampled(500)
    counts = np.bincount(sample.source_labels)
    assert 490 <= counts.sum() <= 500 and len(sample.target) == 500 and len(sample.shots) == 700
    assert counts[2:].tolist() == [50, 2] and counts[0] > 2 * counts[1]
    assert np.array_equal(sample.source[:, 1], sample.source_labels)


def test_each_source_has_its_own_allowance():
    labels = np.arange(900) % 2
    task = make_task(np.ones((900, 1)), labels, np.ones((900, 1)), origins=np.arange(900) // 300)
    assert len(task.sampled(300).source) == 900 and len(task.sampled(100).source) == 300


@pytest.mark.parametrize("open_set", [False, True])
def test_the_rows_beyond_the_sample_get_the_classifiers_answer(open_set):
    xs, ys, xt, yt = blobs(rows=(200, 200))  # Both domains are sorted by class.
    result = dasuite.run("loop", xs, ys, xt, yt, most_rows=150, open_set=open_set)
    assert "sample of 150 source and 150 target rows" in result.records[0].finding
    assert np.sum(result.predictions != result.predict(xt)) <= 15 and result.accuracy > 70
    assert np.array_equal(result.classes[result.probabilities.argmax(axis=1)], result.predictions)


def test_the_header_says_so_only_if_it_sampled():
    xs, ys, xt, _ = blobs(rows=(40, 40))
    task = "--src", save_mat("s.mat", X=xs, y=ys), "--tgt", save_mat("t.mat", X=xt)
    assert "fitted on a sample" in invoke("run", "loop", *task, "--most-rows", 100).stdout
    assert "fitted on a sample" not in invoke("run", "loop", *task, "--most-rows", 120).stdout


def test_the_default_leaves_every_benchmark_whole():
    sizes = [each.entry.rows for name in NAMES for each in find_benchmark(name).members]
    assert max(filter(None, sizes)) <= find_method("loop")().most_rows


def test_the_memory_estimate_is_that_of_the_sample():
    loop = find_method("loop")()
    assert loop.memory(dasuite.Size(10**6, 10**6, 30, 5)) < 3e9
