"""Lists of shots, source_per_class and label_shift, and a method's settings on each benchmark."""

import numpy as np
import pytest

import dasuite
from support import blobs, invoke, records, refusal, save_mat, write

TASK = {"benchmark": "demo", "tasks": "T->S", "jobs": 1}


def swept(*methods, **keys):
    return dasuite.sweep({"methods": list(methods)} | TASK | keys)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("shots", [0, 3, 1]),
        ("source_per_class", [2, None, {"demo-thick": 5}]),
        ("label_shift", [None, 0.5]),
    ],
)
def test_each_listed_value_gives_the_run_that_it_gives_alone(name, values):
    listed = swept("nn", **{name: values})
    alone = [swept("nn", **{name: value})[0] for value in values]
    assert [(r.protocol, r.key, r.accuracy) for r in listed] == [
        (r.protocol, r.key, r.accuracy) for r in alone
    ]
    assert len({r.accuracy for r in listed}) > 1
    assert [r.varied for r in listed + alone] == [[name]] * len(values) + [[]] * len(values)


@pytest.mark.parametrize("shots", ["1, 2", (1, 2), range(1, 3), np.array([1, 2])])
def test_python_takes_any_kind_of_list(shots):
    found = dasuite.sweep({"methods": "nn"} | TASK, shots=shots)
    assert [record.protocol.shots for record in found] == [1, 2]


def test_two_lists_give_every_combination_and_a_methods_own_value_wins(pair):
    config = write("c.yaml", "methods: [nn, {sa: {shots: 4, source_per_class: [3]}}]")
    found = records("sweep", config, *pair, "--shots", "1,2", "--source-per-class", "5,none")
    assert [(r["protocol"]["source_per_class"], r["protocol"]["shots"]) for r in found] == [
        *[(5, 1), (5, 2), (None, 1), (None, 2)],
        (3, 4),
    ]
    assert [r["varied"] for r in found] == [["source_per_class", "shots"]] * 4 + [[]]


def test_a_method_skips_the_shots_that_it_cannot_take(pair):
    sweep = ["sweep", write("c.yaml", "methods: [adaboost, aelm]"), *pair]
    found = records(*sweep, "--shots", "0,1")
    assert [(r["method"], r["protocol"]["shots"]) for r in found] == [("adaboost", 1), ("aelm", 0)]
    assert "adaboost cannot run with 0 shot" in invoke(*sweep, "--shots", "0,1").stderr
    assert "aelm never sees a target row" in refusal(*sweep, "--shots", "1,2")


def test_limits_for_another_benchmarks_domains_give_one_run():
    (record,) = swept("nn", source_per_class=[{"usps": 2}, {"usps": 3}])
    assert record.protocol.source_per_class is None


@pytest.mark.parametrize("rule", ["oracle", "source-cv", "consensus"])
def test_a_rule_chooses_at_each_value(rule):
    found = swept({"sa": {"dim": [2, 10]}}, shots=[1, 2], select=rule)
    assert [record.protocol.shots for record in found if record.selected] == [1, 2]


def test_a_longer_list_reuses_what_is_stored_and_an_edited_list_replaces_it(pair):
    def sweep(shots):
        config = write("c.yaml", f"methods: [nn]\nshots: {shots}")
        return invoke("sweep", config, *pair, "--out", "out").stderr

    sweep([1, 2])
    assert "1 runs reused, 2 to do" in sweep([2, 3, 4])
    assert [each["protocol"]["shots"] for each in records("report", "out")] == [2, 3, 4]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--shots", "1,01"], "shots is empty or repeats a value"),
        (["--shots", ","], "shots is empty or repeats a value"),
        (["--shots", "1,-1"], "shots cannot be -1"),
        (["--shots", "1,12"], "12 shots would leave none to score"),
        (["--shots", "0,1", "--blind"], "blind and shots"),
        (["--shots", "0,1", "--predictions", "p.csv"], "one protocol"),
        (["--shots", ",".join(map(str, range(21))), "--trials", 10_000], "210,000 runs"),
    ],
)
def test_lists_that_are_refused(pair, options, cause):
    assert cause in refusal("sweep", "all12", "--method", "nn", *pair, *options)


def test_a_run_refuses_a_list(pair):
    assert "use `sweep`" in refusal("run", "nn", *pair, "--label-shift", "1,2")
    with pytest.raises(dasuite.InputError, match=r"shots has several values.*`sweep`"):
        dasuite.run("nn", *blobs(), shots=[1, 2])


def two_benchmarks(method):
    xs, ys, xt, yt = blobs()
    save_mat("s.mat", fts=xs, labels=ys)
    save_mat("t.mat", fts=xt, labels=yt)
    return write(
        "c.yaml",
        f"""
        benchmark:
          - demo: {{tasks: T->S}}
          - My-Own: {{domains: {{s: s.mat, t: t.mat}}, tasks: s->t}}
        methods:
          - {method}
        """,
    )


def settings(found):
    return [(r["benchmark"], r["params"]["dim"], r["params"]["lambda"]) for r in found]


def test_a_method_has_its_own_settings_on_a_benchmark_and_one_label():
    config = two_benchmarks(
        "jda: {dim: 8, iterations: 2, per_benchmark: {my-own: {dim: 4, lambda: 3}, pie: {dim: 1}}}"
    )
    found = records("sweep", config)
    assert settings(found) == [("demo", 8, 1), ("My-Own", 4, 3)]
    assert {(r["label"], *r["per_benchmark"]) for r in found} == {
        ("jda iterations=2", "dim", "lambda")
    }
    assert settings(records("sweep", config, "--benchmark", "demo")) == [("demo", 8, 1)]


def test_a_grid_on_one_benchmark_stays_one_line_of_the_summary():
    config = two_benchmarks("jda: {dim: 8, per_benchmark: {demo: {dim: [2, 4]}}}")
    found = records("sweep", config, "--select", "oracle", "--out", "out")
    assert settings(found) == [("demo", 2, 1), ("demo", 4, 1), ("My-Own", 8, 1)]
    summary = invoke("report", "out", "--table", "summary").stdout
    (line,) = (line for line in summary.splitlines() if line.startswith("jda [oracle] "))
    assert line.split()[2:4] == [f"{r['accuracy']:.2f}" for r in found if r["selected"]]


def test_a_task_gets_the_settings_of_the_benchmark_that_it_is_found_to_be_in():
    method = {"sa": {"dim": 5, "per_benchmark": {"demo": {"dim": 3, "preprocess": "l2"}}}}
    (named,) = dasuite.sweep({"methods": [method]}, src="demo-thick", tgt="demo-noisy")
    xs, ys, xt, yt = blobs()
    (other,) = dasuite.sweep({"methods": [method]}, src=xs, src_labels=ys, tgt=xt, tgt_labels=yt)
    assert (named.params["dim"], named.protocol.preprocess, other.params["dim"]) == (3, ("l2",), 5)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("{digts: {dim: 3}}", "per_benchmark: unknown benchmark 'digts'; did you mean 'digits'"),
        ("{coil: {dims: 3}}", "per_benchmark: coil: unknown parameter 'dims'"),
        ("{demo: {dim: x}}", "per_benchmark: demo: dim cannot be 'x'"),
        ("{demo: {label: x}}", "label cannot differ between benchmarks"),
        ("{demo: 3}", "per_benchmark: demo: found '3' where keys and values belong"),
    ],
)
def test_settings_by_benchmark_that_are_refused(given, cause):
    assert cause in refusal("sweep", two_benchmarks(f"jda: {{per_benchmark: {given}}}"))
