"""Seeds pooled as trials, and the two kinds of spread."""

import csv

import numpy as np
import pytest

from made_up import cells, record, saved, words
from support import TWO_FILES, invoke, records, refusal, write


def seeded(label, figures, **fields):
    """`figures` is seeds x trials."""
    return [
        record(label, float(x), trial=trial, protocol={"seed": seed, "trials": len(own)}, **fields)
        for seed, own in enumerate(figures)
        for trial, x in enumerate(own)
    ]


@pytest.mark.parametrize("shape", [(2, 1), (3, 2), (4, 5)])
def test_pooled_seeds_are_trials_with_either_spread(shape):
    figures = np.random.default_rng(0).uniform(0, 100, shape)
    results, deviation = saved(seeded("A", figures)), figures.std(ddof=1)
    assert len(cells(invoke("report", results).stdout, "A")) == shape[0]
    for name, spread in [("error", deviation / figures.size**0.5), ("deviation", deviation)]:
        options = ["--pool-seeds", "--spread", f"standard-{name}", "--table", "results"]
        output = invoke("report", results, *options).stdout
        assert cells(output, "A") == [[f"{figures.mean():.2f}±{spread:.2f}"] * 2]
        assert f"{figures.size} trials (mean ± standard {name}), seeds 0, 1" in words(output)
        output = invoke("report", results, *options, "--format", "csv").stdout
        (line,) = csv.DictReader(output.splitlines())
        assert float(line[f"Mean standard {name}"]) == round(spread, 2)
    assert records("report", results, "--pool-seeds") == records("report", results)


def test_a_method_that_lacks_a_seed_has_no_pooled_figure():
    results = saved(seeded("A", [[1], [3]]) + seeded("B", [[9]]))
    assert cells(invoke("report", results, "--pool-seeds").stdout, "B") == [["missing", "n/a"]]


@pytest.mark.parametrize(
    "change", [{"params": {"a": 2}}, {"code": "edited"}, {"checksums": {"s": "s", "t": "edited"}}]
)
def test_sweeps_that_differ_in_more_than_the_seed_are_not_pooled(change):
    results = saved([record(), record(protocol={"seed": 1}, **change)])
    assert "--pool-seeds" in refusal("report", results, "--pool-seeds")


def test_seeds_swept_into_one_folder_are_pooled_along_a_list_of_shots(pair):
    config = write("c.yaml", TWO_FILES + "shots: [1, 2]\nmethods: [nn]")
    runs = [
        run
        for seed in (0, 1)
        for run in records("sweep", config, "--seed", seed, "--out", "out", "--jobs", 1)
    ]
    (line,) = cells(invoke("report", "out", "--pool-seeds").stdout, "nn")
    means = [np.mean([x["accuracy"] for x in runs if x["protocol"]["shots"] == n]) for n in (1, 2)]
    assert [cell.partition("±")[0] for cell in line] == [f"{mean:.2f}" for mean in means]
