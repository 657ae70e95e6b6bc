"""The references of what some results used, as a BibTeX file."""

from collections.abc import Iterator

from dasuite.data.benchmarks import find_benchmark
from dasuite.experiment.identity import line_of, table_of
from dasuite.experiment.records import Record, group
from dasuite.report import domains
from dasuite.report.formats.text import one_line
from dasuite.report.published import quote_for
from dasuite.report.references import bibtex_entry, references


def as_bibtex(records: list[Record]) -> str:
    """Comments that give the keys to cite for each thing that was used, then the entries."""
    # A run's other trials use the same things.
    runs = group(records, lambda r: (table_of(r), line_of(r), r.task)).values()
    uses = dict(use for record, *_ in runs for use in _uses(record))
    if len({record.name for record in records}) > 1:
        uses["Tests of significance"] = references().tests
    comments = "\n".join(_comment(subject, uses[subject]) for subject in sorted(uses))
    cited = {paper for papers in uses.values() for paper in papers or []}
    return "\n\n".join([comments, *map(bibtex_entry, sorted(cited))])


def _uses(record: Record) -> Iterator[tuple[str, list[str] | None]]:
    """Each thing that the run used, and the keys of its papers, or None if it is not built in."""
    known, built_in = references(), domains.built_in_domains(record)
    yield f"Method {record.name}", known.methods.get(record.method)
    if record.select in known.rules:
        yield f"Rule {record.select}", known.rules[record.select]
    for name in domains.domain_names(record):
        if domain := built_in.get(name):
            yield f"Data {domain.benchmark.name}", known.benchmarks[domain.benchmark.name]
        else:
            yield f"Data {record.benchmark or name}", None
    if "weights" in record.backbone:  # Plain pixels go through no network.
        name = record.backbone["name"]
        yield f"Backbone {name}", known.backbones.get(name)
    if quote := quote_for(record):
        yield f"Figures quoted from {quote.citation}", [known.quoted[quote.published.table].paper]
    for name, by_split in known.splits.items():
        split = record.protocol.splits
        # A benchmark of images has the splits of the features that were made from them.
        if split in by_split and record.benchmark in (name, find_benchmark(name).images or name):
            yield f"Figure quoted for the split {split} of {name}", by_split[split]


def _comment(subject: str, papers: list[str] | None) -> str:
    if papers is None:
        advice = "no reference, as it is not built in; add your own"
    else:
        advice = rf"\cite{{{','.join(papers)}}}" if papers else "nothing to cite"
    # BibTeX starts an entry at any @, even in a comment.
    return f"% {one_line(subject).replace('@', ' at ')}: {advice}"
