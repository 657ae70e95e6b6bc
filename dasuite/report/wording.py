"""How settings and protocols are put into words."""

from collections.abc import Iterable, Mapping
from typing import Any

from dasuite import metrics
from dasuite.declarations import show
from dasuite.experiment.results.identity import point_of
from dasuite.experiment.results.records import Record, group

METRICS = {name: metric.heading for name, metric in metrics.METRICS.items()}
RULES = {
    "oracle": "oracle (settings chosen by looking at the target's labels)",
    "source-cv": "source-cv (no target labels)",
    "reverse-validation": "reverse-validation (no target labels)",
    "consensus": "consensus (no target labels)",
}


def describe_settings(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={show(value)}" for name, value in params.items())


def describe_run(record: Record) -> str:
    """Its label and its place in its grid."""
    return f"{record.name} {describe_settings(point_of(record))}".strip()


def describe_protocol(record: Record) -> str:
    protocol, limit = record.protocol, record.protocol.source_per_class
    official = protocol.splits == "official"
    parts = ["unsupervised"]
    if protocol.blind:
        parts = ["blind (no target row seen)"]
    elif protocol.shots:
        parts = [f"few-shot ({protocol.shots} labelled target rows per class, not scored)"]
    if protocol.target_classes:
        parts.append(f"partial adaptation (target classes {', '.join(protocol.target_classes)})")
    if len(record.widths) > 2:
        parts.append("several sources")
    if len(set(record.widths)) > 1:
        parts.append("different feature widths")
    if official:
        parts.append("official splits")
    if isinstance(limit, dict):
        counts = ", ".join(f"{name} {count}" for name, count in limit.items())
        parts.append(f"sampled source (rows per class: {counts})")
    elif limit:
        parts.append(f"sampled source ({limit} rows per class)")
    if protocol.trials > 1:
        parts.append(f"{protocol.trials} trials (mean ± standard error)")
    if protocol.seed or (not official and (protocol.trials > 1 or protocol.shots or limit)):
        parts.append(f"seed {protocol.seed}")
    return ", ".join(parts)


def describe_preprocessing(records: list[Record]) -> str:
    """Of records with one protocol."""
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
    return ", ".join(dict.fromkeys(RULES[each.select] for each in records if each.select)) or "none"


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
    names = ", ".join(dict.fromkeys(record.method for record in records if record.tuned))
    notice = f"Defaults of {names} were chosen by looking at target accuracy on public benchmarks."
    return trait_notes(records) + ([notice] if names else [])
