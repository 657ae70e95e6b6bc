import csv
import json

import pytest

from made_up import cells, record, saved, words
from support import TWO_FILES, invoke, write


def along(option, values, labels="AB", **protocol):
    """A's figure is 10 for each place among the values, 20 more on the second task, and 2 more in
    the second trial. B's is 1 more."""
    return [
        record(
            label,
            10.0 * place + 20 * (task == "t->s") + 2 * trial + (label == "B"),
            task,
            trial=trial,
            varied=[option, *protocol],
            protocol={option: value, "trials": 2, **protocol},
        )
        for label in labels
        for place, value in enumerate(values)
        for task in ("s->t", "t->s")
        for trial in (0, 1)
    ]


@pytest.mark.parametrize(
    ("option", "values", "headings"),
    [
        ("shots", [3, 0, 10], "0 3 10"),
        ("source_per_class", [{"s": 9, "t": 3}, 5, None], "5 s 9, t 3 all"),
        ("label_shift", [1.0, 0.3, None], "0.3 1 none"),
    ],
)
def test_a_list_gives_one_table_in_the_order_of_its_values(option, values, headings):
    output = invoke("report", saved(along(option, values))).stdout
    assert cells(output, "Method") == [headings.split()]
    assert cells(output, "A") == [["21.00±1.00", "11.00±1.00", "31.00±1.00"]]
    assert "the mean of 2 tasks" in words(output) and "samples per class:" not in words(output)


def test_each_values_own_tables_come_on_request():
    results = saved(along("shots", [1, 3]))
    output = invoke("report", results, "--table", "results").stdout
    assert [line[-1] for line in cells(output, "A")] == ["11.00±1.00", "21.00±1.00"]
    assert invoke("report", results, "--baseline", "A").stdout.count("Win/tie/loss vs A") == 2


def test_a_method_may_lack_a_value_and_a_second_list_gives_more_tables():
    output = invoke("report", saved(along("shots", [0, 1], "A") + along("shots", [1], "B"))).stdout
    assert cells(output, "B") == [["-", "12.00±1.00"]]
    runs = [each for alpha in (1.0, 2.0) for each in along("shots", [1, 3], label_shift=alpha)]
    output = words(invoke("report", saved(runs)).stdout)
    assert output.count("Protocol:") == 2 and "alpha 1)" in output and "alpha 2)" in output


def test_means_over_different_tasks_are_not_set_side_by_side():
    runs = [r for r in along("shots", [1, 3]) if r.protocol.shots == 1 or r.task == "s->t"]
    assert "by labelled target samples" not in words(invoke("report", saved(runs)).stdout)


def test_a_series_reaches_every_format():
    results = saved(along("shots", [1, 3]))
    assert invoke("report", results, "--format", "latex").stdout.count(r"\toprule") == 1
    assert "**22.00±1.00**" in invoke("report", results, "--format", "markdown").stdout
    as_data = ["report", results, "--table", "summary", "--format"]
    first, _ = csv.DictReader(invoke(*as_data, "csv").stdout.splitlines())
    assert (first["Method"], first["3"], first["3 standard error"]) == ("B", "22.0", "1.0")
    (table,) = json.loads(invoke(*as_data, "json").stdout)["tables"]
    assert table["lines"][0] == ["B", 12, 1, 22, 1]


def test_a_sweep_prints_a_series_as_one_table(pair):
    config = write("c.yaml", TWO_FILES + "shots: [1, 2]\nmethods: [nn, jda: {dim: 2}]")
    assert cells(invoke("sweep", config).stdout, "Method") == [["1", "2"]]
    assert len(cells(invoke("sweep", config, "--table", "results").stdout, "nn")) == 2
