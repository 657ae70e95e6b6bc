"""The references of what some results used, as a BibTeX file."""

from collections.abc import Iterator
from typing import TypeAlias

from dasuite.data.benchmarks import find_benchmark
from dasuite.experiment.records import Record, canonical, group
from dasuite.report import wording
from dasuite.report.published import quote_for
from dasuite.report.references import bibtex_entries, cite_quoted, references
from dasuite.report.render import one_line

# What was used, and the keys of its papers. They are None if it is not built in.
Use: TypeAlias = tuple[str, list[str] | None]


def as_bibtex(records: list[Record]) -> str:
    """Comments that give the keys to cite for each thing that was used, then the entries."""
    # Trials use the same things.
    runs = group(records, lambda r: canonical(r.name, r.params, r.task, r.benchmark, r.protocol))
    backbones = group(records, lambda record: record.backbone.get("name"))
    examples = [own[0] for own in [*runs.values(), *backbones.values()]]
    comments, cited = [], []
    for find in (_methods, _data, _backbones, _quoted_figures):
        uses = dict(use for record in examples for use in find(record))
        comments += [_comment(*use) for use in uses.items()]
        cited += [paper for papers in uses.values() for paper in papers or ()]
    return "\n\n".join(["\n".join(comments), *bibtex_entries(dict.fromkeys(cited))])


def _methods(record: Record) -> Iterator[Use]:
    yield f"Method {record.name}", references().methods.get(record.method)


def _data(record: Record) -> Iterator[Use]:
    for name in (*record.sources, record.target):
        if member := wording.built_in_domain(record, name):
            yield f"Data {member.benchmark.name}", references().benchmarks[member.benchmark.name]
        else:
            yield f"Data {record.benchmark or name}", None


def _backbones(record: Record) -> Iterator[Use]:
    if "weights" in record.backbone:  # Plain pixels go through no network.
        name = record.backbone["name"]
        yield f"Backbone {name}", references().backbones.get(name)


def _quoted_figures(record: Record) -> Iterator[Use]:
    if quote := quote_for(record):
        table = quote.published.table
        yield f"Figures quoted from {cite_quoted(table)}", [references().quoted[table].paper]
    if benchmark := wording.built_in_benchmark(record):
        split = record.protocol.splits
        # A benchmark of images has the splits of the features that were made from them.
        for name, by_split in references().splits.items():
            if benchmark.name in (name, find_benchmark(name).images) and split in by_split:
                yield f"Figure quoted for the split {split} of {name}", by_split[split]


def _comment(subject: str, papers: list[str] | None) -> str:
    if papers is None:
        advice = "no reference, as it is not built in; add your own"
    else:
        advice = rf"\cite{{{','.join(papers)}}}" if papers else "nothing to cite"
    # BibTeX starts an entry at any @, even in a comment.
    return f"% {one_line(subject).replace('@', ' at ')}: {advice}"
