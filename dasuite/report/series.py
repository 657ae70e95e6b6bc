"""Results along one option of the protocol, for which a config listed several values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from dasuite.experiment.records import canonical, group
from dasuite.report import wording
from dasuite.report.sections import Section, Suite, sentences
from dasuite.spec import Protocol

AXES = {
    "shots": "labelled target samples per class",
    "source_per_class": "source samples per class",
    "label_shift": "alpha of the label shift",
}


@dataclass(frozen=True)
class Series(Suite):
    """Sections on the same tasks that differ only in one option, in the order of its values."""

    option: str  # a key of AXES

    @property
    def axis(self) -> str:
        """What the values are, in words."""
        return AXES[self.option]

    @cached_property
    def values(self) -> list[float]:
        """The option's value in each section. It is infinite where no rows are left out.

        Where each source has a number of rows of its own, it is their mean.
        """
        return [_value(section, self.option) for section in self.sections]

    @cached_property
    def headings(self) -> list[str]:
        return [_heading(section, self.option) for section in self.sections]

    @property
    def name(self) -> str:
        return self.sections[0].benchmark

    @property
    def scope(self) -> str:
        return self.sections[0].scope

    def caption(self, subject: str) -> str:
        conditions = self.sections[0].conditions()
        conditions["Protocol"] = wording.describe_protocol(self.records[0], varied=self.option)
        conditions["Selection"] = wording.describe_selection(self.records)
        return sentences(self.sections[0].with_benchmark(subject), conditions)


def make_series(sections: Sequence[Section]) -> tuple[list[Series], list[Section]]:
    """The series among the sections, and the sections that are in none.

    If a config lists two options, there is a series along the first for each value of the second.
    """
    series, rest = [], list(sections)
    records = (record for section in sections for record in section.records)
    for option in dict.fromkeys(name for record in records for name in record.varied):
        found = _series_along(option, rest)
        joined = {id(section) for each in found for section in each.sections}
        series += found
        rest = [section for section in rest if id(section) not in joined]
    return series, rest


def _series_along(option: str, sections: list[Section]) -> list[Series]:
    def all_but_the_option(section: Section) -> bytes:
        first = section.records[0]
        protocol = replace(first.protocol, **{option: getattr(Protocol(), option)})
        return canonical(section.benchmark, first.backbone.get("name"), protocol, section.tasks)

    listed = (each for each in sections if any(option in r.varied for r in each.records))
    return [
        Series(sorted(own, key=lambda each: _value(each, option)), option)
        for own in group(listed, all_but_the_option).values()
        if len(own) > 1
    ]


def _value(section: Section, option: str) -> float:
    value = getattr(section.records[0].protocol, option)
    if isinstance(value, dict):
        return fmean(value.values())
    return math.inf if value is None else float(value)


def _heading(section: Section, option: str) -> str:
    value = getattr(section.records[0].protocol, option)
    if isinstance(value, dict):
        return wording.describe_counts(value)
    if value is None:
        return "all" if option == "source_per_class" else "none"
    return f"{value:g}"
