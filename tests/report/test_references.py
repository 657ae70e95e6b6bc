import re
import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from dasuite.data.benchmarks import NAMES, find_benchmark
from dasuite.data.images.backbone import TIMM_NAMES
from dasuite.data.text.encoder import HUB_NAMES
from dasuite.methods.registry import BUILT_IN, find_method
from dasuite.report.references import author_and_year, bibtex_entry, cite_quoted, references
from made_up import as_published, record, saved, words
from support import invoke, write

BENCHMARKS = [find_benchmark(name) for name in NAMES]


def bibtex(records, *options):
    return invoke("report", saved(records), "--format", "bibtex", *options).stdout


def keys(source):
    return re.findall(r"^@\w+\{(\w+),", source, re.MULTILINE)


def test_all_that_is_built_in_has_its_references_or_is_declared_to_have_none():
    known = references()
    assert known.methods.keys() == BUILT_IN.keys() and known.methods["loop"] == []
    assert known.benchmarks.keys() == set(NAMES)
    assert known.backbones.keys() == {*TIMM_NAMES, *HUB_NAMES}
    assert known.quoted.keys() == {row.table for each in BENCHMARKS for row in each.published}
    quoted = {(b.name, name) for b in BENCHMARKS for name, s in b.class_splits.items() if s.quoted}
    assert {(name, split) for name, own in known.splits.items() for split in own} == quoted
    parts = [known.methods, known.rules, known.benchmarks, known.backbones, *known.splits.values()]
    used = {paper for part in parts for papers in part.values() for paper in papers}
    assert (
        used | {*known.tests} | {each.paper for each in known.quoted.values()}
        == known.papers.keys()
    )


def test_the_references_agree_with_the_methods_help_and_the_benchmarks_credits():
    texts = [(find_method(m).__doc__, references().methods[m]) for m in BUILT_IN]
    texts += [(each.credit, references().benchmarks[each.name]) for each in BENCHMARKS]
    for text, papers in texts:
        cited = re.findall(r"[A-Z]\w+(?: et al\.| and [A-Z]\w+)? \d{4}", text)
        assert set(cited) <= set(map(author_and_year, papers)), text


def test_no_two_quoted_sources_are_cited_alike():
    assert cite_quoted("JGSA17") == "Zhang et al. 2017"
    assert [cite_quoted(key)[-5:] for key in ("DICE19", "PACET19")] == ["2019a", "2019b"]
    assert len(set(map(cite_quoted, references().quoted))) == len(references().quoted)


def test_tables_and_checks_cite_by_author_and_year_under_the_users_label():
    results = saved([replace(r, label="Mine", tuned=True) for r in as_published(method="svm")])
    output = words(invoke("report", results).stdout)
    assert "(Mine from Sun et al. 2016)" in output and output.count("Mine") == 4
    assert not re.search("svm|CORAL16|Selection", output)
    wrong = saved([replace(r, accuracy=1.0) for r in as_published(method="tca")])
    output = invoke("check", wrong, "--against", "published", status=3).stdout
    assert "(quoted from Zhang et al. 2017)" in output


def test_a_bibliography_has_what_was_used_once_each():
    runs = as_published(method="tca") + as_published("digits", "jda")
    assert sorted(keys(bibtex(runs))) == [
        "demsar2006statistical",
        "gong2012geodesic",
        "griffin2007caltech",
        "hull1994database",
        "lecun1998gradient",
        "long2013transfer",
        "pan2011domain",
        "saenko2010adapting",
        "zhang2017joint",
    ]
    assert "pan2011domain" not in bibtex(runs, "--benchmark", "digits")
    images = record(
        benchmark="office31-images",
        backbone={"name": "dinov2-small", "weights": "w"},
        protocol={"splits": "universal"},
    )
    assert {"oquab2023dinov2", "yang2023prototypical"} <= set(keys(bibtex([images])))


def test_a_rule_of_selection_is_cited():
    assert keys(bibtex([record(select="snd")])) == ["saito2021tune"]


def test_a_comment_says_what_has_no_reference():
    source = bibtex([record("Mine"), record("Loop", method="loop")])
    assert "% Method Mine: no reference" in source and "% Method Loop: nothing to cite" in source
    assert keys(source) == ["demsar2006statistical"] and not keys(bibtex([record()]))


@pytest.mark.skipif(not shutil.which("bibtex"), reason="no bibtex")
def test_every_reference_compiles_without_a_warning():
    comments = bibtex([record("me@home {")])
    write("all.bib", "\n".join([comments, *map(bibtex_entry, references().papers)]))
    body = r"\nocite{*}\bibliographystyle{plain}\bibliography{all}"
    write("paper.tex", rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    latex = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper"]
    for command in (latex, ["bibtex", "paper"], latex):
        assert subprocess.run(command, capture_output=True).returncode == 0
    assert "Warning" not in Path("paper.blg").read_text()
    assert Path("paper.bbl").read_text().count(r"\bibitem") == len(references().papers)
