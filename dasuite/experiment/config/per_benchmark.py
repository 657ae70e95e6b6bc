"""A method's own settings on each benchmark, which a config gives under `per_benchmark`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dasuite.declarations import declared, normalise
from dasuite.errors import InputError, unknown
from dasuite.experiment.config.entries import Entry, make_entries, split_keys
from dasuite.experiment.config.yaml_file import as_mapping, inside
from dasuite.methods.contract import Method

# These make the method one line across the benchmarks, or are not a method's own at all.
SAME_EVERYWHERE = ("label", "latex", "select", "known_labels", "per_benchmark")


def entries_by_benchmark(
    cls: type[Method],
    own: Mapping[str, Any],
    shared: Mapping[str, Any],
    benchmarks: Sequence[str],
) -> list[Entry]:
    """The entries for each of the `benchmarks` that has its own settings, and those for the rest.

    `own` and `shared` are as for `make_entries`.
    """
    found, common = split_keys(cls, own, ["per_benchmark"])
    usual = make_entries(cls, common, shared)
    if not found:
        return usual
    with inside("per_benchmark"):
        changes = _changes(cls, found["per_benchmark"], benchmarks)
    entries = [replace(entry, not_on=frozenset(changes)) for entry in usual]
    for name, changed in changes.items():
        with inside(f"per_benchmark: {name}"):
            there = make_entries(cls, common | changed, shared)
        entries += [replace(entry, only_on=name) for entry in there]

    # The label names only the settings that hold everywhere.
    keys = {key for changed in changes.values() for key in changed}
    differing = tuple(each.name for each in declared(cls) if normalise(each.name) in keys)
    everywhere = {name: value for name, value in usual[0].given.items() if name not in differing}
    label = replace(usual[0], given=everywhere).label
    # A table names the rule in the line's title, so a benchmark with no grid takes the rule too.
    rule = next((entry.select for entry in entries if entry.select), None)
    return [
        replace(entry, own_label=label, select=rule, per_benchmark=differing) for entry in entries
    ]


def _changes(
    cls: type[Method], given: object, benchmarks: Sequence[str]
) -> dict[str, dict[str, Any]]:
    changes = {}
    for name, keys in as_mapping(given).items():
        if name not in map(normalise, benchmarks):
            raise unknown("benchmark", name, benchmarks)
        with inside(name):
            changes[name] = as_mapping(keys)
            for key in split_keys(cls, changes[name], SAME_EVERYWHERE)[0]:
                raise InputError(f"{key} cannot differ between benchmarks; give it outside")
    return changes
