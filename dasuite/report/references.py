"""The papers behind methods, data and quoted figures: as citations, and as BibTeX."""

from functools import cache
from pathlib import Path
from string import ascii_lowercase

import msgspec

from dasuite.experiment.records import group

# The field that says where a paper appeared also decides its kind of entry.
ENTRY_TYPES = {"journal": "article", "booktitle": "inproceedings", "institution": "techreport"}


class QuotedSource(msgspec.Struct, forbid_unknown_fields=True):
    paper: str
    source: str = ""


class References(msgspec.Struct, forbid_unknown_fields=True):
    """The content of references.toml, which explains each part."""

    tests: list[str]
    methods: dict[str, list[str]]
    rules: dict[str, list[str]]
    benchmarks: dict[str, list[str]]
    backbones: dict[str, list[str]]
    quoted: dict[str, QuotedSource]
    splits: dict[str, dict[str, list[str]]]
    papers: dict[str, dict[str, str | int]]


@cache
def references() -> References:
    return msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=References)


@cache
def cite_quoted(table: str) -> str:
    """Where a quoted figure comes from, such as "Zhang et al. 2017" for JGSA17."""
    quoted = references().quoted
    paper = quoted[table].paper
    citation = author_and_year(paper)
    papers = sorted({each.paper for each in quoted.values()})
    if len(alike := group(papers, author_and_year)[citation]) > 1:
        citation += ascii_lowercase[alike.index(paper)]
    return f"{quoted[table].source} {citation}".strip()


def author_and_year(paper: str) -> str:
    fields = references().papers[paper]
    names = [author.partition(",")[0] for author in str(fields["author"]).split(" and ")]
    authors = f"{names[0]} et al." if len(names) > 2 else " and ".join(names)
    return f"{authors} {fields['year']}"


def bibtex_entry(paper: str) -> str:
    fields = references().papers[paper]
    kind = next((kind for field, kind in ENTRY_TYPES.items() if field in fields), "misc")
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items())
    return f"@{kind}{{{paper},\n{lines}}}"
