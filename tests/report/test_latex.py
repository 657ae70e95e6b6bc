import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from dasuite.report.formats.latex import BEYOND_PDFLATEX
from made_up import as_published, confused, record, row, saved
from support import invoke, write

AWKWARD = r"=a_b%c&d|$e$ [f] <g> \h #~^{} λ"


def latex(records, *options):
    return invoke("report", saved(records), "--format", "latex", *options).stdout


def test_the_best_of_each_column_is_bold_as_printed():
    source = latex(row("A", [10, 20.001]) + row("B", [30, 20.002]), "--table", "results")
    assert re.findall(r"\\textbf\{(.*?)\}", source) == ["30.00", "20.00", "25.00", "20.00"]
    assert r"\textbf" not in latex(row("A", [10, 20]))


def test_only_a_wide_table_spans_both_columns():
    assert r"\begin{table}" in latex(row("A", [1, 2]))
    wide = latex(as_published())
    assert r"\begin{table*}" in wide and wide.count(r"\toprule") == 1
    assert latex(as_published(), "--width", 3.2).count(r"\toprule") > 1


def test_each_table_has_a_label_of_its_own():
    runs = [record(label, benchmark="a_%", protocol={"shots": n}) for label in "AB" for n in (0, 1)]
    labels = re.findall(r"\\label\{tab:([\w-]*)\}", latex(runs))
    assert len(set(labels)) == 4 and labels[0] == "results-a"
    source = latex(runs[:1], "--label", "main", "--caption", "5% more.")
    assert r"\label{tab:main}" in source and r"\caption{5\% more. Accuracy" in source


def test_a_label_is_latex_only_on_purpose():
    chosen = {"select": "oracle", "selected": True, "grid": {"a": [1]}, "params": {"a": 1}}
    runs = [record("$x$"), record("Ours", latex="$O$", **chosen), record("Ours too")]
    for table in ("results", "summary", "ranks", "runtime"):
        source = latex(runs, "--table", table)
        assert all(f"\n{each} " in source for each in (r"\$x\$", "{$O$}", "Ours too"))
        assert "oracle]" not in source and "{$O$}: selected by oracle." in source
    assert "$O$" not in invoke("report", "r.json").stdout


def test_a_labels_source_is_used_in_captions_notes_and_headers_and_nowhere_else():
    runs = row("A", [1, 2], latex="$O$", tuned=True, iterations=[1.0, 2.0]) + row("B", [3, 4])
    source = latex(runs, "--iterations", "--baseline", "a", "--caption", "A test.")
    for text in (r"\caption{A test. {$O$}: accuracy", "Defaults of {$O$} were", "loss vs {$O$} "):
        assert text in source
    assert "\0" not in source


def test_a_caption_may_be_latex_source():
    options = ["--caption", "Plain.", "--caption-latex", r"With $\lambda$ \cite{a}."]
    source = latex([record()], *options)
    assert "\\caption{With $\\lambda$ \\cite{a}.\nAccuracy" in source and "Plain" not in source
    assert invoke("report", "r.json", *options).stdout.startswith("Plain. Accuracy")
    assert invoke("report", "r.json", "--caption-latex", r"A gain of 5\%.").exit_code == 0
    refused = invoke("report", "r.json", "--caption-latex", "A gain of 5%.", status=2)
    assert "write \\%" in refused.stderr


def test_an_open_set_metric_is_refused_for_closed_sets():
    latex([record()])
    assert "--open-set" in invoke("report", "r.json", "--metric", "hos", status=2).stderr


def test_each_table_of_a_run_has_a_caption_that_stands_alone(pair):
    source = invoke(
        "run", "jda", *pair, "--metric", "balanced-accuracy", "--format", "latex"
    ).stdout
    captions = re.findall(r"\\caption\{(.*)\}", source)
    assert len(captions) == 3 and captions[0].startswith("Balanced accuracy")
    assert all("for jda (s.mat" in each and "Protocol: unsupervised." in each for each in captions)
    assert "Settings: iterations=10" in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_tables_compile_and_fit_a_two_column_page():
    figures = np.random.default_rng(0).uniform(10, 100, (70, 20))
    runs = as_published(splits="official") + as_published() + row(AWKWARD, [1], benchmark=AWKWARD)
    runs += [r for i, own in enumerate(figures) for r in row(f"WMW {i}", own, benchmark="big")]
    runs += row("MMMM WWWW", figures[0, :4], benchmark="narrow") + row(
        "B", figures[1, :4], benchmark="narrow"
    )
    # Without its box, TeX reports a table that is wider than the line.
    counts = {f"{AWKWARD} {i}": line for i, line in enumerate(np.eye(65, dtype=int) + 1)}
    classes = latex([confused(label, counts) for label in "ABCDEF"], "--table", "classes")
    source = (latex(runs) + classes).replace(r"\makebox[\linewidth]", r"\mbox")
    preamble = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}"
    write("paper.tex", preamble + source + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    assert subprocess.run(command, capture_output=True).returncode == 0
    log = Path("paper.log").read_text(errors="replace")
    assert not re.findall("Overfull.*|Float too large.*|multiply defined", log)
    assert (
        min(map(int, re.findall(r"\\fontsize\{(\d+)", source))) >= 7 and "resizebox" not in source
    )
    assert source.count("\nWMW 69 ") >= 2 and "Continued." in source


def test_each_line_has_its_own_latex_name_even_under_one_label():
    chosen = {"selected": True, "grid": {"a": [1]}, "params": {"a": 1}}
    runs = [
        record("A", 20.0, select="oracle", latex="A$^*$", **chosen),
        record("A", 10.0, select="source-cv", selection_score=1.0, latex="Plain", **chosen),
    ]
    source = latex(runs, "--table", "results", "--table", "ranks", "--baseline", "A [oracle]")
    assert re.findall(r"^(\{.*?\}) +& +(?:\\textbf\{)?(\d+)", source, re.MULTILINE)[:2] == [
        ("{A$^*$}", "20"),
        ("{Plain}", "10"),
    ]
    assert "{A$^*$}: selected by oracle." in source and "vs {A$^*$} " in source


def test_characters_that_pdflatex_lacks_get_one_note():
    result = invoke("report", saved([record("儿童"), record("童 é")]), "--format", "latex")
    (note,) = result.stderr.splitlines()
    assert "儿童 with" in note and "xelatex" in note


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex")
def test_every_character_that_gets_no_note_compiles():
    candidates = "".join(map(chr, [*range(0xA1, 0x400), *range(0x2010, 0x2270)]))
    noteless = re.sub(BEYOND_PDFLATEX, "", candidates) + "≥≤≠≈−αω"  # noqa: RUF001
    result = invoke("report", saved([record(noteless)]), "--format", "latex")
    assert not result.stderr
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    write("paper.tex", preamble + result.stdout + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
    log = subprocess.run(command, capture_output=True, text=True, errors="replace").stdout
    assert not re.findall("^!.*", log, re.MULTILINE)
