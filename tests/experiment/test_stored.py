"""What a folder of several sweeps, several folders, and the first release's results report."""

import json
import shutil
from pathlib import Path

import pytest

from dasuite.data.benchmarks import find_domain
from made_up import cells, record, row, saved, swept, unfinished
from support import ROOT, invoke, records, refusal, write


def shown(*sources):
    return [(each["label"], each["accuracy"]) for each in records("report", *sources)]


def grid(label, values, accuracy=50.0, fixed=1, **fields):
    return [
        record(label, accuracy + a, params={"a": a, "b": fixed}, grid={"a": values}, **fields)
        for a in values
    ]


def test_two_files_with_one_class_name_keep_their_own_rows():
    assert shown(swept([record("A")], [record("M b", code="b")], [record("M")])) == [
        ("A", 50),
        ("M b", 50),
        ("M", 50),
    ]


def test_a_rule_chooses_from_the_latest_grid_alone():
    out = swept(grid("A", [1, 9], select="oracle"), grid("A", [1, 2], select="oracle"))
    assert [(r["accuracy"], r["selected"]) for r in records("report", out)] == [
        (51, False),
        (52, True),
    ]


def test_a_consensus_is_among_the_candidates_of_its_latest_sweep():
    a, b, c = (record(label, select="consensus") for label in "ABC")
    elsewhere = record("D", task="t->s", select="consensus")
    assert [label for label, _ in shown(swept([a, b, elsewhere], [b, c]))] == ["D", "B", "C"]


def test_an_interrupted_row_stays_incomplete_after_another_sweep():
    stopped = [record("A"), unfinished("A", task="t->s"), unfinished("B")]
    out = swept(stopped, [record("C")])
    assert shown(out) == [("A", 50), ("A", None), ("B", None), ("C", 50)]


def test_a_file_may_have_another_checksum_as_a_target():
    forth, back = record("A"), record("A", task="t->s", checksums={"t": "t2", "s": "s2"})
    assert len(shown(swept([forth, back], [record("B")]))) == 3


@pytest.mark.parametrize(
    "other", [{"backbone": {"name": "net"}}, {"protocol": {"target_classes": ("1",)}}]
)
def test_other_features_of_one_domain_are_no_change_of_data(other):
    later = record("B", checksums={"s": "s", "t": "other"}, **other)
    assert len(shown(swept([record("A")], [later]))) == 2


def test_a_damaged_file_is_named_and_the_rest_reported():
    out = swept([record("A")])
    (first,) = Path(out, "sweeps").iterdir()
    (result,) = Path(out, "records").iterdir()
    result.write_text("{")
    assert result.name in invoke("report", out).stdout
    first.write_text(first.read_text()[:50])
    assert first.name in refusal("report", out)
    swept([record("B")])
    report = invoke("report", out)
    assert cells(report.stdout, "B") == [["50.00", "50.00"]] and first.name in report.stderr
    assert first.name in invoke("check", out, "--against", saved([record("B")]), status=3).stdout
    invoke("check", "r.json", "--against", out, status=3)


def test_one_folder_finishes_what_another_lacks():
    done = swept([record("A"), unfinished("A", task="t->s")])
    rest = swept([unfinished("A"), record("A", 60.0, "t->s")], folder="rest")
    assert shown(done, rest) == [("A", 50), ("A", 60)]


def test_folders_of_unrelated_files_get_a_table_each():
    other = {"checksums": {"s": "x", "t": "y"}}
    folders = [
        swept([record("A", 10.0)], folder="cats"),
        swept([record("A", 20.0, **other)], folder="dogs"),
        swept([record("B", 30.0)], folder="more-cats"),
    ]
    summary = invoke("report", *folders, "--table", "summary").stdout
    assert cells(summary, "Method") == [["cats", "dogs"]]
    assert (cells(summary, "A"), cells(summary, "B")) == ([["10.00", "20.00"]], [["30.00", "-"]])


@pytest.mark.parametrize("source", ["kept/results.json", "kept/folder"])
def test_results_stored_in_schema_1_open_whole(source):
    shutil.copytree(ROOT / "tests/stored/schema-1", "kept")
    stored = json.loads(Path("kept/results.json").read_text())["results"]
    for now, then in zip(records("report", source), stored, strict=True):
        now["protocol"] = {name: now["protocol"][name] for name in then["protocol"]}
        assert {name: now[name] for name in then} == then
        assert (now["benchmark"], now["sources"]) == ("demo", ["demo-thick"])
    table = invoke("report", source, "--table", "results", "--table", "runtime").stdout
    assert "DEMO DATA" in table and cells(table, "jda iterations=2 [source-cv]")[1] == ["n/a"] * 2


@pytest.mark.parametrize("source", ["results.json", "folder"])
def test_results_stored_by_0_2_0_open_as_that_release_showed_them(source):
    kept = ROOT / "tests/stored/schema-1-0.2.0"
    stored = json.loads((kept / "results.json").read_text())["results"]
    found = {(r["key"], r["select"]): r for r in records("report", kept / source)}
    for then in stored:
        now = found.pop((then["key"], then["select"]))
        now["protocol"] = {name: now["protocol"][name] for name in then["protocol"]}
        assert {name: now[name] for name in then} == then
    assert not found
    table, printed = invoke("report", kept / source).stdout, (kept / "report.txt").read_text()
    for label in {each["label"] for each in stored}:
        assert cells(table, label) == cells(printed, label) != []


def test_results_stored_in_schema_1_check_against_new_runs():
    config = """
        tasks: [demo-thick->demo-noisy]
        methods:
          - nn: {shots: 1, source_per_class: {demo-thick: 5}}
          - jda: {iterations: 2, dim: [5, 100], select: source-cv}
    """
    invoke("sweep", write("c.yaml", config), "--out", "out")
    stored = ROOT / "tests/stored/schema-1"
    assert invoke("check", "out", "--against", stored / "folder").stdout.startswith("3 compared, 0")
    invoke("check", stored / "results.json", "--against", "out")


def test_a_plus_in_the_name_of_a_stored_source_is_kept():
    path = saved([record(task="c++->t", sources=[])])
    assert records("report", path)[0]["sources"] == ["c++"]


def test_a_stored_task_is_a_benchmarks_only_if_all_its_domains_are():
    checksums = {"s": find_domain("amazon").entry.checksum, "t": "other"}
    (found,) = records("report", saved([record(sources=[], checksums=checksums)]))
    assert (found["benchmark"], found["known_as"]) == ("", {"s": "amazon"})


def test_a_newer_schema_is_named():
    assert "schema 2" in refusal("report", write("r.json", '{"schema": 2, "results": 0}'))
    Path("empty").mkdir()
    assert "holds no results" in refusal("report", "empty")


def test_where_two_sweeps_meet_the_later_is_shown_and_a_note_says_so():
    old, new = saved(row("A", [80, 70]), "old.json"), swept(row("A", [40]))
    assert sorted(shown(old, new)) == [("A", 40), ("A", 70)]
    assert shown(new, old) == [("A", 80), ("A", 70)]
    assert "A differs between two sweeps" in invoke("report", old, new).stderr


@pytest.mark.parametrize(
    ("later", "note"),
    [
        (record("A", task="t->s", code="second"), "A differs in code or settings"),
        (record("A", task="t->s", params={"a": 2}), "A differs in code or settings"),
        (record("B", checksums={"s": "s", "t": "edited"}), "ran s->t on different data"),
    ],
)
def test_a_table_that_mixes_versions_of_a_method_or_of_the_data_says_so(later, note):
    files = saved([record("A")], "old.json"), saved([later], "new.json")
    assert note in invoke("report", *files).stderr


def test_grids_without_a_rule_add_up():
    assert [a for _, a in shown(swept(grid("A", [1, 2]), grid("A", [2, 3])))] == [51, 52, 53]
