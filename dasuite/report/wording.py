"""The words that tables use for a record's settings, protocol, benchmark and task."""

from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

from dasuite.data.benchmarks import (
    DEFAULT,
    NAMES,
    Benchmark,
    NamedDomain,
    find_benchmark,
    find_domain,
    recognise,
)
from dasuite.declarations import show
from dasuite.experiment.identity import point_of
from dasuite.experiment.records import Record, TaskName, group
from dasuite.spec import NAMED_SPLITS, Protocol

DEMO = "demo"
RULES = {
    "oracle": "oracle (settings chosen by looking at the target's labels)",
    "source-cv": "source-cv (no target labels)",
    "reverse-validation": "reverse-validation (no target labels)",
    "consensus": "consensus (no target labels)",
}


def describe_settings(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={show(value)}" for name, value in params.items())


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())


def describe_run(record: Record) -> str:
    """Its label and its place in its grid."""
    return f"{record.name} {describe_settings(point_of(record))}".strip()


def describe_protocol(record: Record, varied: str = "") -> str:
    """`varied` names an option whose values are the columns of a table, and so go unstated."""
    protocol, limit = record.protocol, record.protocol.source_per_class
    official = protocol.splits == "official"
    parts = ["unsupervised"]
    if protocol.blind:
        parts = ["blind (no target row seen)"]
    elif varied == "shots":
        parts = ["few-shot (the labelled target samples are not scored)"]
    elif protocol.shots:
        samples = "sample" if protocol.shots == 1 else "samples"
        parts = [f"few-shot ({protocol.shots} labelled target {samples} per class, not scored)"]
    elif protocol.known_labels:
        parts = [
            f"few-shot ({len(protocol.known_labels)} target rows with known labels, not scored)"
        ]
    parts += _describe_classes(protocol)
    if varied == "label_shift":
        parts.append("label shift")
    elif protocol.label_shift:
        parts.append(f"label shift (alpha {protocol.label_shift:g})")
    if len(record.widths) > 2:
        parts.append("several sources")
    if len(set(record.widths)) > 1:
        parts.append("different feature widths")
    if official:
        parts.append("official splits")
    if varied == "source_per_class":
        parts.append("sampled source")
    elif isinstance(limit, dict):
        parts.append(f"sampled source (samples per class: {describe_counts(limit)})")
    elif limit:
        parts.append(f"sampled source ({limit} samples per class)")
    if protocol.trials > 1:
        parts.append(f"{protocol.trials} trials (mean ± standard error)")
    is_drawn = varied or protocol.trials > 1 or protocol.shots or limit or protocol.label_shift
    if protocol.seed or (is_drawn and not official):
        parts.append(f"seed {protocol.seed}")
    return ", ".join(parts)


def _describe_classes(protocol: Protocol) -> list[str]:
    parts = []
    if protocol.splits in NAMED_SPLITS:
        parts.append(f"open set (the split {protocol.splits})")
    elif protocol.open_set:
        parts.append("open set")
    if protocol.source_classes:
        parts.append(f"source classes {', '.join(protocol.source_classes)}")
    if protocol.target_classes:
        kept = f"target classes {', '.join(protocol.target_classes)}"
        parts.append(kept if protocol.open_set else f"partial adaptation ({kept})")
    return parts


def describe_preprocessing(records: list[Record]) -> str:
    """The steps of records that share a protocol, with any domain that went through others."""
    protocol = records[0].protocol
    applied = {name: steps for record in records for name, steps in record.preprocessing.items()}
    skipping: dict[str, list[str]] = {}
    for name, steps in applied.items():
        if steps != protocol.preprocess:
            skipped = [step for step in protocol.preprocess if step not in steps]
            only_skips = set(steps) < set(protocol.preprocess)
            change = f"no {' or '.join(skipped)}" if only_skips else ",".join(steps)
            skipping.setdefault(change, []).append(name)
    text = ",".join(protocol.preprocess) or "none"
    if skipping:
        changes = (f"{change} for {', '.join(names)}" for change, names in skipping.items())
        text += f" ({'; '.join(changes)})"
    if protocol.blind and "zscore" in protocol.preprocess:
        text += " with the source's statistics"
    return text


def describe_backbone(record: Record) -> str:
    name, precision = record.backbone.get("name", ""), record.backbone.get("precision")
    return f"{name} in {precision}" if precision else name


def describe_selection(records: Iterable[Record]) -> str:
    return ", ".join(dict.fromkeys(RULES[each.select] for each in records if each.select))


def trait_notes(records: Iterable[Record]) -> list[str]:
    """Such as "shot: source-free." A grid's points are named singly if their traits differ."""
    names: dict[str, list[str]] = {}
    for label, own in group(records, lambda record: record.name).items():
        by_traits = group(own, lambda record: ", ".join(record.traits))
        for traits, runs in by_traits.items():
            titles = [label] if len(by_traits) == 1 else map(describe_run, runs)
            names.setdefault(traits, []).extend(dict.fromkeys(titles))
    return [f"{', '.join(titles)}: {traits}." for traits, titles in names.items() if traits]


def method_notes(records: list[Record]) -> list[str]:
    """What a reader must know before comparing these methods' figures."""
    names = ", ".join(dict.fromkeys(record.name for record in records if record.tuned))
    notice = f"Defaults of {names} were chosen by looking at target accuracy on public benchmarks."
    return trait_notes(records) + ([notice] if names else [])


def built_in_benchmark(record: Record) -> Benchmark | None:
    return find_benchmark(record.benchmark) if record.benchmark in NAMES else None


def built_in_domain(record: Record, domain: str) -> NamedDomain | None:
    """The built-in domain that one of the record's domains is, if it is one."""
    if domain not in record.known_as:
        return None
    if benchmark := built_in_benchmark(record):
        return benchmark.member(record.known_as[domain])
    return recognise(record.checksums.get(domain, "none")) or find_domain(domain)


def built_in_domains(record: Record) -> list[NamedDomain | None]:
    """The built-in domain, or None, for each source and then for the target."""
    return [built_in_domain(record, domain) for domain in (*record.sources, record.target)]


def altered_domains(record: Record) -> list[str]:
    """The domains that count as a benchmark's, but whose features or labels differ from it."""
    return [
        name
        for name, checksum in record.checksums.items()
        if (member := built_in_domain(record, name))
        # An image benchmark's checksum is that of its images, and not of their features.
        and not member.benchmark.archives
        and checksum != (member.entry.checksum or checksum)
        and checksum != member.entry.features_checksum
    ]


def is_demo(record: Record) -> bool:
    return any(member and member.benchmark.name == DEMO for member in built_in_domains(record))


def benchmark_title(record: Record) -> str:
    """Empty for files that belong to no benchmark. Demo data always says that it is."""
    names = record.benchmark.split("+")
    if set(names) <= set(NAMES):
        titles = [find_benchmark(name).title for name in names if name != DEMO]
    else:
        titles = [record.benchmark] if record.benchmark else []
    demo = find_benchmark(DEMO).title if is_demo(record) else ""
    return ", ".join(filter(None, [" and ".join(titles), demo]))


def domain_heading(record: Record, domain: str) -> str:
    """The papers' initial for a built-in domain, unless the user gave it a name of their own."""
    member = built_in_domain(record, domain)
    if member is None:
        return domain
    is_file = bool(PurePath(domain).suffix)
    if member.benchmark.name not in (record.benchmark, DEFAULT, DEMO):
        return member.name if is_file else domain
    return member.entry.short if is_file or domain == member.name else domain


def task_heading(record: Record) -> str:
    """For example, C->A for caltech->amazon."""
    sources = tuple(domain_heading(record, source) for source in record.sources)
    return str(TaskName(sources, domain_heading(record, record.target)))


def initials_note(records: list[Record]) -> list[str]:
    """What the initials stand for, except the well-known ones of the default benchmark."""
    entries = {
        member.entry.short: member.entry.name
        for record in records
        for domain in (*record.sources, record.target)
        if (member := built_in_domain(record, domain))
        and member.benchmark.name != DEFAULT
        and domain_heading(record, domain) == member.entry.short
    }
    return [", ".join(map(" = ".join, entries.items())) + "."] if entries else []
