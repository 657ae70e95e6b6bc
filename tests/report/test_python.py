"""`dasuite.report`, `dasuite.check`, and how results show themselves."""

import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import dasuite
from made_up import as_published, cells, record, row, saved
from support import blobs, invoke

RUNS = row("A, first", [10, 20]) + row("B", [30, 5])


@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        ({}, []),
        ({"format": "latex", "caption_latex": "$x$"}, ["--format=latex", "--caption-latex=$x$"]),
        ({"method": "A, first", "decimals": 0}, ["--method=A, first", "--decimals=0"]),
        ({"table": ["ranks", "summary"]}, ["--table=ranks", "--table=summary"]),
        ({"format": "json", "baseline": "B"}, ["--format=json", "--baseline=B"]),
    ],
)
def test_report_gives_what_the_command_prints(keywords, options):
    printed = invoke("report", saved(RUNS), *options).stdout
    for results in (RUNS, "r.json", Path("r.json"), ["r.json"]):
        assert dasuite.report(results, **keywords) + "\n" == printed


@pytest.mark.parametrize(
    ("results", "keywords", "said"),
    [
        (RUNS, {"fromat": "latex"}, "did you mean 'format'"),
        (RUNS, {"table": "rnaks"}, "did you mean 'ranks'"),
        (RUNS, {"plot": "f.gif"}, "must end in"),
        ([], {}, "list of records"),
        ([1, 2], {}, "list of records"),
        ([record(), record("B", checksums={"s": "other", "t": "t"})], {}, "different data"),
    ],
)
def test_bad_arguments_are_refused(results, keywords, said):
    with pytest.raises(dasuite.InputError, match=said):
        dasuite.report(results, **keywords)


@pytest.mark.parametrize(
    "first", ["import dasuite", "import dasuite.report.exports", "from dasuite import report"]
)
def test_report_can_be_called_whatever_was_imported_first(first):
    saved(RUNS)
    script = (
        f"{first}; import dasuite; a = dasuite.report('r.json', table='results');"
        "import dasuite.report.exports as e;"
        "assert a == dasuite.report('r.json', table='results') and dasuite.report.exports is e;"
        "assert dasuite.check('r.json', 'r.json').passed"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_check_says_whether_it_passed_and_what_differs():
    found = dasuite.check(row("A", [50, 61]), against=row("A", [50, 60]))
    assert not found.passed and not found and found.compared == 2
    assert [(each.task, each.accuracy, each.expected) for each in found.differences] == [
        ("s->t1", 61, 60)
    ]
    reference = saved(row("A", [50, 60]), "reference.json")
    printed = invoke("check", saved(row("A", [50, 61])), "--against", reference, status=3).stdout
    assert f"{found}\n" == printed
    assert dasuite.check("r.json", reference, allow_better=True).passed
    assert dasuite.check(as_published(), against="published").passed


def test_a_sweeps_results_are_a_list_that_makes_a_data_frame_and_shows_as_tables(pair):
    config = {"domains": {"s": "s.mat", "t": "t.mat"}, "methods": ["nn", {"sa": {"dim": [2, 3]}}]}
    results = dasuite.sweep(config, jobs=1)
    frame = results.to_frame()
    assert isinstance(results, list) and pickle.loads(pickle.dumps(results)) == results
    assert frame["accuracy"].tolist() == [each.accuracy for each in results]
    assert frame["task"].tolist() == [each.task for each in results]
    assert frame.groupby("param_dim").size().to_dict() == {2: 2, 3: 2}
    shown = f"{results[0].accuracy:.2f}"
    assert shown in cells(repr(results), "nn")[0] and shown in results._repr_html_()
    assert "<table>" in dasuite.report(results)._repr_html_()
    assert dasuite.report(results, format="latex")._repr_html_() is None


def test_a_runs_result_shows_as_a_few_lines():
    xs, ys, xt, yt = blobs()
    result = dasuite.run("nn", xs, ys, xt, yt)
    assert cells(repr(result), "nn")[0][0] == f"{result.accuracy:.2f}" and len(repr(result)) < 1000
    assert f"<td>{result.accuracy:.2f}</td>" in result._repr_html_()
    assert "no labels" in repr(dasuite.run("nn", xs, ys, xt))
    assert dasuite.check(result, against=result).passed
