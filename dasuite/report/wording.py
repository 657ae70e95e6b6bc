"""The words that captions and notes use for records' settings, protocol and methods."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from zlib import crc32

from dasuite.declarations import show
from dasuite.experiment.identity import point_of
from dasuite.experiment.records import Record, canonical, group
from dasuite.spec import NAMED_SPLITS

# The other selection rules see no target label.
LABELS_SEEN = {
    "oracle": "settings chosen by looking at the target's labels",
    "known-labels": "no scored target labels",
}
# For a LaTeX table, a label carries the user's source with it into every cell, caption and note.
WITH_SOURCE = "\0{label}\1{source}\2"


def without_source(text: str) -> str:
    return re.sub("\0|\1[^\2]*\2", "", text)


def joined(*parts: str, separator: str = ", ") -> str:
    """The parts that are not empty, each once."""
    return separator.join(dict.fromkeys(filter(None, parts)))


def sentences(subject: str, conditions: Mapping[str, str]) -> str:
    """A caption: its subject, then each of the conditions that is not empty."""
    return f"{subject}." + "".join(f" {name}: {text}." for name, text in conditions.items() if text)


def describe_settings(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={show(value)}" for name, value in params.items())


def describe_counts(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())


def describe_run(record: Record) -> str:
    """Its label and its place in its grid."""
    return f"{record.name} {describe_settings(point_of(record))}".strip()


def describe_protocol(
    records: Sequence[Record], spread: str = "standard error", varied: str = ""
) -> str:
    """The protocol that the records share, apart from their seeds.

    `varied` names an option whose values are the columns of a table, and so go unstated.
    """
    protocol, seeds = records[0].protocol, sorted({record.protocol.seed for record in records})
    parts = [_describe_target_labels(records[0], varied), *_describe_data(records[0], varied)]
    trials = protocol.trials * len(seeds)
    if trials > 1:
        parts.append(f"{trials} trials (mean ± {spread})")
    draws = (protocol.shots, protocol.source_per_class, protocol.label_shift, protocol.holdout)
    is_drawn = varied or trials > 1 or any(draws)
    if any(seeds) or (is_drawn and protocol.splits != "official"):
        parts.append(f"{'seeds' if len(seeds) > 1 else 'seed'} {', '.join(map(str, seeds))}")
    return ", ".join(parts)


def _describe_data(record: Record, varied: str) -> Iterator[str]:
    """Which classes and rows take part, where that is not the usual."""
    protocol, limit = record.protocol, record.protocol.source_per_class
    if protocol.splits in NAMED_SPLITS:
        yield f"open set (the split {protocol.splits})"
    elif protocol.open_set:
        yield "open set"
    if protocol.source_classes:
        yield f"source classes {', '.join(protocol.source_classes)}"
    if protocol.target_classes:
        kept = f"target classes {', '.join(protocol.target_classes)}"
        yield kept if protocol.open_set else f"partial adaptation ({kept})"
    if varied == "label_shift":
        yield "label shift"
    elif protocol.label_shift:
        yield f"label shift (alpha {protocol.label_shift:g})"
    if protocol.holdout:
        yield f"scored on a held-out {100 * protocol.holdout:g}% of the target"
    if protocol.equal_priors:
        yield "equal priors"
    if len(record.widths) > 2:
        yield "several sources"
    if len(set(record.widths)) > 1:
        yield "different feature widths"
    if protocol.splits == "official":
        yield "official splits"
    if varied == "source_per_class":
        yield "sampled source"
    elif isinstance(limit, dict):
        yield f"sampled source (samples per class: {describe_counts(limit)})"
    elif limit:
        yield f"sampled source ({limit} samples per class)"


def _describe_target_labels(record: Record, varied: str) -> str:
    protocol = record.protocol
    if protocol.blind:
        return "blind (no target row seen)"
    if varied == "shots":
        return "few-shot (the labelled target samples are not scored)"
    if protocol.shots:
        samples = "sample" if protocol.shots == 1 else "samples"
        return f"few-shot ({protocol.shots} labelled target {samples} per class, not scored)"
    if known := protocol.known_labels:
        # A record holds the labels and not their file's name, so a checksum tells two sets apart.
        return (
            f"few-shot ({len(known)} target rows with known labels, not scored), "
            f"label set {crc32(canonical(known)):08x}"
        )
    return "unsupervised"


def describe_preprocessing(records: Sequence[Record]) -> str:
    """The steps of records that share a protocol, with any domain that went through others."""
    protocol = records[0].protocol
    planned = protocol.preprocess
    applied = {name: steps for record in records for name, steps in record.preprocessing.items()}
    changes = []
    for steps, names in group(applied, applied.__getitem__).items():
        if steps != planned:
            skipped = " or ".join(step for step in planned if step not in steps)
            change = f"no {skipped}" if set(steps) < set(planned) else ",".join(steps)
            changes.append(f"{change} for {', '.join(names)}")
    text = ",".join(planned) or "none"
    if changes:
        text += f" ({'; '.join(changes)})"
    if protocol.blind and "zscore" in planned:
        text += " with the source's statistics"
    return text


def describe_backbone(record: Record) -> str:
    backbone = record.backbone
    return joined(backbone.get("name", ""), backbone.get("precision", ""), separator=" in ")


def describe_selection(records: Iterable[Record]) -> str:
    rules = dict.fromkeys(record.select for record in records if record.select)
    return ", ".join(f"{rule} ({LABELS_SEEN.get(rule, 'no target labels')})" for rule in rules)


def trait_notes(records: Iterable[Record]) -> list[str]:
    """Such as "shot: source-free." A grid's points are named singly if their traits differ."""
    names: dict[str, list[str]] = {}
    for label, own in group(records, lambda record: record.name).items():
        by_traits = group(own, lambda record: ", ".join(record.traits))
        for traits, runs in by_traits.items():
            titles = [label] if len(by_traits) == 1 else map(describe_run, runs)
            names.setdefault(traits, []).extend(titles)
    return [f"{joined(*titles)}: {traits}." for traits, titles in names.items() if traits]


def method_notes(records: Sequence[Record]) -> list[str]:
    """What a reader must know before comparing these methods' figures."""
    names = joined(*(record.name for record in records if record.tuned))
    notice = f"Defaults of {names} were chosen by looking at target accuracy on public benchmarks."
    return trait_notes(records) + ([notice] if names else [])
