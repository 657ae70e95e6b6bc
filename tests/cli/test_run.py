import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

import dasuite
from support import COMMAND, blobs, calls, install_plugin, invoke, records, refusal, save_mat, write


def imported_by(*arguments):
    script = (
        "import atexit, runpy, sys; atexit.register(lambda: print(*sys.modules));"
        "runpy.run_module('dasuite', run_name='__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=True
    )
    return set(done.stdout.splitlines()[-1].split())


def test_a_command_imports_only_what_it_runs(pair):
    assert "numpy" not in imported_by("--help")
    modules = imported_by("run", "jda", *pair)
    assert "dasuite.methods.matching.jda" in modules
    assert not modules & {"sklearn", "matplotlib", "dasuite.methods.matching.meda"}
    assert "sklearn" not in imported_by("run", "logistic", *pair, "--tgt-labels", "none")


def test_the_header_the_trace_and_the_baseline(pair):
    output = invoke("run", "jda", *pair, "--dim", 3, "--lambda", "1e-2", "--iterations", 4).stdout
    lines = [line.split() for line in output.splitlines()]
    result = dasuite.run("jda", *blobs(), dim=3, lambda_=0.01, iterations=4)
    assert (
        "dim=3 lambda=0.01" in output
        and ["Preprocessing:", ",".join(result.records[0].protocol.preprocess)] in lines
    )
    assert all([str(i + 1), f"{value:.2f}"] in lines for i, value in enumerate(result.iterations))
    assert ["nn", "(no", "adaptation)", f"{dasuite.run('nn', *blobs()).accuracy:.2f}"] in lines
    assert "quoted" not in output and "gamma" not in output


def test_a_long_trace_is_thinned_but_recorded_whole(pair):
    arguments = ["run", "adaboost", *pair, "--rounds", 333]
    steps = [
        line.split()[0] for line in invoke(*arguments).stdout.splitlines() if line[:1].isdigit()
    ]
    assert (steps[0], steps[-1]) == ("1", "333") and len(steps) <= 20
    assert len(records(*arguments)[0]["iterations"]) == 333


def test_help_shows_the_methods_own_parameters():
    text = " ".join(invoke("run", "jda", "--help").stdout.split())
    assert "--dim INTEGER Dimensions of the subspace. [default: 100]" in text
    assert "--dim" not in invoke("run", "nn", "--help").stdout
    assert "--lambda" in invoke("methods", "jda").stdout and "few-shot" in invoke("methods").stdout


def test_notes_go_to_stderr(pair):
    result = invoke("run", "jda", *pair, "--format", "json")
    assert json.loads(result.stdout)["results"][0]["limited"] == {"dim": 13}  # 12 and a length
    assert "dim 100 is above the data's rank; 13 was used" in result.stderr


def test_predictions_list_each_scored_row_of_each_trial(pair):
    found = records("run", "nn", *pair, "--shots", 2, "--trials", 2, "--predictions", "p.csv")
    assert Path("p.csv").read_text().startswith("trial,row,prediction\n")
    lines = np.loadtxt("p.csv", int, delimiter=",", skiprows=1)
    for trial, record in enumerate(found):
        _, rows, labels = lines[lines[:, 0] == trial].T
        assert len(rows) == 30 and np.all(np.diff(rows) > 0)
        assert 100 * np.mean(blobs()[3][rows] == labels) == record["accuracy"]


@pytest.mark.parametrize(
    ("names", "written"),
    [(["=1+1", "a,b", "c"], {"'=1+1", "a,b", "c"}), ([-1, 0, 1], {"-1", "0", "1"})],
)
def test_predicted_text_stays_text(names, written):
    xs, ys, xt, _ = blobs()
    np.savez("both.npz", Xs=xs, Ys=np.array(names)[ys], Xt=xt)
    invoke(
        "run",
        "nn",
        "--src",
        "both.npz",
        "--tgt",
        "both.npz",
        "--predictions",
        "p.csv",
        "--save",
        "s2.mat",
    )
    assert {
        line["prediction"] for line in csv.DictReader(Path("p.csv").read_text().splitlines())
    } == written


@pytest.mark.parametrize(("name", "load"), [("a.mat", loadmat), ("a.npz", np.load)])
def test_save(pair, name, load):
    (record,) = records("run", "jda", *pair, "--dim", 3, "--save", name)
    saved = load(name)
    assert [saved[key].shape for key in ("A", "Zs", "Zt")] == [(81, 3), (45, 3), (36, 3)]
    assert saved["accuracies"].ravel().tolist() == record["iterations"]
    assert 100 * np.mean(saved["predictions"].ravel() == blobs()[3]) == record["accuracy"]


@pytest.mark.parametrize(
    ("method", "name", "start"),
    [
        ("jda", "f.png", b"\x89PNG"),
        ("aelm", "f.svg", b"<?xml"),
        ("pa", "f.pdf", b"%PDF"),
        ("svm", "f.PNG", b"\x89PNG"),
    ],
)
def test_plot(pair, method, name, start):
    xt, yt = blobs()[2:]
    if method in ("pa", "svm"):
        save_mat("t.mat", **({"X": xt[:, :5], "y": yt} if method == "pa" else {"X": xt}))
    invoke("run", method, *pair, "--plot", name)
    assert Path(name).read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("jad", "did you mean 'jda'"),
        ("jda --dimm 3", "--dim"),
        ("jda --dim many", "dim cannot be 'many'"),
        ("jda --lambda 0", "lambda cannot be"),
        ("jda --save a.txt", ".mat or .npz"),
        ("jda --save s.mat", "would be overwritten"),
        ("jda --save a.npz --save-model ./a.npz", "two outputs"),
        ("jda --save s.mat/a.mat", "Not a directory"),
        ("jda --probabilities", "give --predictions"),
        ("jda --benchmark digts", "did you mean 'digits'"),
        ("jda --backbone resnet50", "is a feature file"),
        ("jda --tgt absent.mat", "absent.mat is not a file"),
        ("jda --data absent", "absent"),
    ],
)
def test_bad_usage(pair, arguments, cause):
    method, *options = arguments.split()
    assert cause in refusal("run", method, *pair, *options)


def test_a_plugin_gets_options_and_its_prints_stay_out_of_the_results(pair):
    method = install_plugin() + ":Mine"
    (record,) = records("run", method, *pair, "--guess", 2)
    assert (record["method"], record["params"]["guess"]) == ("Mine", 2)
    assert "guess cannot be 'x'" in refusal("run", method, *pair, "--guess", "x")
    assert "class number from 0 to 2" in invoke("run", method, *pair, "--guess", 3, status=1).stderr


@pytest.mark.parametrize(
    ("spec", "body", "cause"),
    [
        ("m.py", "pass", "file.py:ClassName"),
        ("other.py:Mine", "pass", "does not exist"),
        ("m.py:Mien", "pass", "did you mean 'Mine'"),
        ("m.py:Mine", "pass", "has no fit"),
        ("m.py:Mine", "1 +", "SyntaxError"),
        ("m.py:Mine", "k: int; fit = None", "k has no default"),
        ("m.py:Mine", "seed: int = 0; fit = None", "task.seed"),
    ],
)
def test_faulty_plugins(pair, spec, body, cause):
    write("m.py", f"from dasuite import Method\nclass Mine(Method):\n    {body}\n")
    assert cause in refusal("run", spec, *pair)


def test_an_input_is_not_overwritten_under_another_name(pair):
    os.link("t.mat", "hard.mat")
    Path("soft.mat").symlink_to("s.mat")
    for name in ("hard.mat", "soft.mat"):
        assert "overwritten" in refusal("run", "nn", *pair, "--save", name)


@pytest.mark.skipif(sys.platform == "win32", reason="closes descriptors as POSIX does")
@pytest.mark.parametrize("how", ["closed", "broken pipe"])
def test_outputs_are_written_even_if_stdout_is_closed(pair, how):
    command = [*COMMAND, "run", "nn", *pair, "--predictions", "p.csv", "--save", "a.npz"]
    if how == "closed":
        subprocess.run(command, preexec_fn=lambda: os.close(1), check=True)
    else:
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.close()
    assert len(Path("p.csv").read_text().splitlines()) == 37 and Path("a.npz").exists()


def test_text_is_utf8_whatever_the_console(pair):
    Path("t.mat").rename("目標.mat")
    command = [*COMMAND, "run", "nn", *pair[:3], "目標.mat"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "-> 目標.mat" in printed.decode("utf-8")


def test_trials_are_spread_over_workers_with_the_same_results(pair):
    arguments = "run", "jda", *pair, "--shots", 1, "--trials", 4, "--predictions"
    alone, spread = (records(*arguments, f"{jobs}.csv", "--jobs", jobs) for jobs in (1, 2))
    assert [each["iterations"] for each in alone] == [each["iterations"] for each in spread]
    assert Path("1.csv").read_text() == Path("2.csv").read_text()
    plugin = "run", install_plugin() + ":Mine", *pair, "--trials", 4, "--jobs", 2
    invoke(*plugin)
    assert len(calls()) == 4 and os.getpid() not in {process for *_, process in calls()}
    Path("calls/on-0-36").write_text("raise")
    assert "Mine on s.mat->t.mat: RuntimeError: told to" in invoke(*plugin, status=1).stderr


def test_without_labels_it_prints_what_can_be_known(pair):
    xs, ys, xt, _ = blobs(noise=2)
    arguments = ["run", "jda", "--dim", 3, "--src", save_mat("s.mat", X=xs[5:], y=ys[5:])]
    arguments += ["--tgt", save_mat("t.mat", X=xt)]
    first, second, plain = (
        dasuite.run(name, xs[5:], ys[5:], xt, **options).predictions
        for name, options in [
            ("jda", {"dim": 3, "iterations": 1}),
            ("jda", {"dim": 3, "iterations": 2}),
            ("logistic", {}),
        ]
    )
    assert "Changed" not in invoke(*arguments, "--iterations", 2).stdout
    output = invoke(*arguments, "--iterations", 2, "--changes").stdout
    lines = [line.split() for line in output.splitlines()]
    assert "n/a" not in output and ["2", f"{100 * np.mean(first != second):.2f}"] in lines
    assert ["0", "25.00", f"{100 * np.mean(second == 0):.2f}"] in lines
    assert f"(no adaptation) on the target {100 * np.mean(second == plain):.2f}" in " ".join(
        output.split()
    )
    found = json.loads(invoke(*arguments, "--format", "json").stdout)["diagnostics"]
    assert f"within the source {found['source_accuracy']:.2f}" in " ".join(output.split())


def test_the_sources_accuracy_is_that_of_held_out_rows():
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(120, 200)), np.arange(90) % 2
    assert dasuite.run("nn", noise[:90], labels, noise[90:]).diagnostics.source_accuracy < 65
    xs, ys, xt, _ = blobs(noise=0.3)
    assert dasuite.run("nn", xs, ys, xt).diagnostics.source_accuracy == 100


def test_unbalanced_classes_add_balanced_accuracy_and_recalls(pair):
    assert "alanced" not in invoke("run", "nn", *pair).stdout
    assert "Recall" in invoke("run", "nn", *pair, "--metric", "balanced-accuracy").stdout
    xs, ys, xt, yt = blobs(noise=2)
    task = "--src", save_mat("s.mat", X=xs, y=ys), "--tgt", save_mat("t.mat", X=xt[8:], y=yt[8:])
    result = dasuite.run("nn", xs, ys, xt[8:], yt[8:], metric="balanced-accuracy")
    recalls = [100 * np.mean(result.predictions[yt[8:] == c] == c) for c in range(3)]
    lines = [line.split() for line in invoke("run", "nn", *task).stdout.splitlines()]
    figures = ["nn", f"{result.accuracy:.2f}", f"{np.mean(recalls):.2f}"]
    assert figures in [line[:3] for line in lines]
    assert ["0", "14.29", f"{recalls[0]:.2f}"] in lines
    assert result.score == pytest.approx(np.mean(recalls))
