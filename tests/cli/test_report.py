import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import rankdata, wilcoxon
from sklearn.metrics import balanced_accuracy_score

import dasuite
from support import ROOT, TWO_FILES, blobs, invoke, records, refusal, save_mat, write

AWKWARD = r"=a_b%c&d|$e$ [f] <g> \h #~^{}"


def rows_of(text, name):
    return [line.split() for line in text.splitlines() if line.startswith(f"{name} ")]


@pytest.fixture
def demo():
    return records(
        "sweep", "demo", "--method", "nn", "--method", "jda", "--method", "sa", "--out", "out"
    )


@pytest.fixture
def awkward(pair):
    methods = (
        f"methods: [aelm, jda: {{dim: [2, 3]}}, nn: {{label: '{AWKWARD}'}}, nn: {{label: '[x]*'}}]"
    )
    invoke(
        "sweep", write("c.yaml", "domains: {'=s_1%&': s.mat, t: t.mat}\n" + methods), "--out", "out"
    )


def test_a_sweep_prints_traces_then_results_within_100_columns():
    output = invoke("sweep", "demo").stdout
    assert max(map(len, output.splitlines())) <= 100 and output.count("DEMO DATA") == 2
    assert [len(row) for row in rows_of(output, "T->S")] == [11]
    (*_, jda), (nn,) = rows_of(output, "jda"), rows_of(output, "nn")
    assert float(nn[-1]) == pytest.approx(np.mean(np.array(nn[1:-1], float)), abs=0.01)
    assert float(jda[-1]) > float(nn[-1]) + 3  # the demo is one on which adaptation helps


def test_a_table_too_wide_is_split():
    config = (ROOT / "configs/demo.yaml").read_text() + "shots: 1\ntrials: 2"
    output = invoke("sweep", write("c.yaml", config), "--method", "nn").stdout
    assert max(map(len, output.splitlines())) <= 100
    assert [len(row) for row in rows_of(output, "nn")] == [8, 7]


def test_ranks_and_the_paired_test(demo):
    figures = np.array([each["accuracy"] for each in demo]).reshape(3, 12)
    *_, (*_, rank, tally, p) = rows_of(invoke("report", "out", "--baseline", "nn").stdout, "jda")
    assert float(rank) == pytest.approx(rankdata(-figures, axis=0)[1].mean(), abs=0.005)
    assert float(p) == pytest.approx(wilcoxon(figures[1], figures[0]).pvalue, rel=0.01)
    assert tally.startswith(f"{np.sum(figures[1] > figures[0])}/")
    assert "unknown --baseline" in refusal("report", "out", "--baseline", "svm")


def test_latex_has_the_best_in_bold_and_a_full_caption(demo):
    latex = invoke("report", "out", "--format", "latex").stdout
    best = np.array([each["accuracy"] for each in demo]).reshape(3, 12).max(axis=0)
    assert {f"{value:.2f}" for value in best} < set(re.findall(r"\\textbf\{(.*?)\}", latex))
    assert r"\toprule" in latex and re.search(
        r"\\caption.*Protocol: unsupervised.*Selection: none", latex
    )


def test_balanced_accuracy(pair):
    xs, ys, xt, yt = blobs(noise=2)
    save_mat("s.mat", X=xs, y=ys)
    save_mat("t.mat", X=xt[9:], y=yt[9:])
    write("r.json", invoke("run", "nn", *pair, "--format", "json").stdout)
    expected = 100 * balanced_accuracy_score(yt[9:], dasuite.run("nn", xs, ys, xt[9:]).predictions)
    (row,) = rows_of(invoke("report", "r.json", "--metric", "balanced-accuracy").stdout, "nn")
    assert row[-1] == f"{expected:.2f}"


def test_different_protocols_never_share_a_table(pair):
    methods = "methods: [nn, aelm, adaboost, nn: {preprocess: [l2]}, nn: {source_per_class: 2}]"
    output = invoke("sweep", write("c.yaml", TWO_FILES + methods), "--format", "markdown").stdout
    tables = re.findall(r"^Accuracy \(%\)\. (.*)\n\n((?:\|.*\n?)+)", output, re.MULTILINE)
    assert len({caption for caption, _ in tables}) == 5
    assert all(len(body.splitlines()) == 3 for _, body in tables)


def test_names_stay_text(awkward):
    markdown = invoke("report", "out", "--format", "markdown").stdout
    assert r"=a\_b%c\&d\|\$e\$ \[f\] \<g> \\h #\~^{}" in markdown
    assert r"=s\_1\%\&$\rightarrow$t" in invoke("report", "out", "--format", "latex").stdout
    lines = list(csv.DictReader(invoke("report", "out", "--format", "csv").stdout.splitlines()))
    assert lines[0]["source"] == "'=s_1%&" and lines[-3]["label"] == f"'{AWKWARD}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_the_latex_compiles_and_with_graphicx_fits_the_page(awkward, demo, packages):
    tables = invoke("report", "out", "--iterations", "--baseline", "sa", "--format", "latex").stdout
    preamble = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    write("paper.tex", preamble + tables + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert ("Overfull \\hbox" in done.stdout) == ("graphicx" not in packages)


def test_a_folder_and_its_json_report_alike(awkward):
    saved = write("r.json", invoke("report", "out", "--format", "json").stdout)
    assert json.loads(Path(saved).read_text())["schema"] == 1
    assert invoke("report", saved).stdout == invoke("report", "out").stdout


def test_figures(awkward):
    invoke("report", "out", "--plot", "all.svg")
    drawn = Path("all.svg").read_text()
    assert all(
        text in drawn for text in ("by iteration", "darker being better", "at each grid point")
    )
    invoke("report", "out", "--plot", "one.pdf", "--figure", "sensitivity")
    assert Path("one.pdf").read_bytes().startswith(b"%PDF")
