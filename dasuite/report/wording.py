"""How tasks, settings and protocols are put into words."""

from collections.abc import Iterable, Mapping
from typing import Any

from dasuite.data.catalogue import DEMO_NAMES, INITIALS
from dasuite.experiment.config.entries import show
from dasuite.experiment.results.records import Record

DEMO_NOTICE = "DEMO DATA (distorted digits), not Office+Caltech10"
METRICS = {"accuracy": "Accuracy (%)", "balanced_accuracy": "Balanced accuracy (%)"}
RULES = {
    "oracle": "oracle (settings chosen by looking at the target's labels)",
    "source-cv": "source-cv (no target labels)",
    "reverse-validation": "reverse-validation (no target labels)",
}


def domains_in(task: str) -> list[str]:
    return task.replace("->", "+").split("+")


def short_task(task: str) -> str:
    """C->A for caltech->amazon; names without an initial stay as they are."""
    sides = (side.split("+") for side in task.split("->"))
    return "->".join("+".join(INITIALS.get(name, name) for name in side) for side in sides)


def is_demo(record: Record) -> bool:
    return any(name in DEMO_NAMES for name in domains_in(record.task))


def describe_settings(params: Mapping[str, Any]) -> str:
    return " ".join(f"{name}={show(value)}" for name, value in params.items())


def describe_protocol(record: Record) -> str:
    protocol, limit = record.protocol, record.protocol.source_per_class
    parts = ["unsupervised"]
    if protocol.blind:
        parts = ["blind (no target row seen)"]
    elif protocol.shots:
        parts = [f"few-shot ({protocol.shots} labelled target rows per class, not scored)"]
    if len(record.widths) > 2:
        parts.append("several sources")
    if len(set(record.widths)) > 1:
        parts.append("different feature widths")
    if isinstance(limit, dict):
        counts = ", ".join(f"{name} {count}" for name, count in limit.items())
        parts.append(f"sampled source (rows per class: {counts})")
    elif limit:
        parts.append(f"sampled source ({limit} rows per class)")
    if protocol.trials > 1:
        parts.append(f"{protocol.trials} trials (mean ± standard error)")
    if protocol.trials > 1 or protocol.seed or protocol.shots or limit:
        parts.append(f"seed {protocol.seed}")
    return ", ".join(parts)


def describe_preprocessing(records: list[Record]) -> str:
    """Of records with one protocol."""
    protocol = records[0].protocol
    applied = {name: steps for record in records for name, steps in record.preprocessing.items()}
    skipping = [name for name, steps in applied.items() if steps != protocol.preprocess]
    text = ",".join(protocol.preprocess) or "none"
    if skipping:
        text += f" (no sum for {', '.join(skipping)})"
    if protocol.blind and "zscore" in protocol.preprocess:
        text += " with the source's statistics"
    return text


def tuned_notice(records: Iterable[Record]) -> list[str]:
    names = ", ".join(dict.fromkeys(record.method for record in records if record.tuned))
    notice = f"Defaults of {names} were chosen by looking at target accuracy on Office+Caltech10."
    return [notice] if names else []
