import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

import dasuite
from support import blobs, install_plugin, invoke, records, refusal, save_mat, write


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


def test_the_header_the_trace_and_the_baseline(pair):
    output = invoke("run", "jda", *pair, "--dim", 3, "--lambda", "1e-2", "--iterations", 4).stdout
    lines = [line.split() for line in output.splitlines()]
    result = dasuite.run("jda", *blobs(), dim=3, lambda_=0.01, iterations=4)
    assert "dim=3 lambda=0.01" in output and ["Preprocessing:", "sum,zscore"] in lines
    assert all([str(i + 1), f"{value:.2f}"] in lines for i, value in enumerate(result.iterations))
    assert ["nn", "(no", "adaptation)", f"{dasuite.run('nn', *blobs()).accuracy:.2f}"] in lines
    assert "quoted" not in output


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
    assert json.loads(result.stdout)["results"][0]["limited"] == {"dim": 12}
    assert "dim 100 is above the data's rank; 12 was used" in result.stderr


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
