"""Tables that span benchmarks: each method's mean on each of them, and its runtime."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from dasuite.experiment.results.records import Record
from dasuite.report import naming, wording
from dasuite.report.layout import best_cells, latex_labels, row_labels
from dasuite.report.render import Table
from dasuite.report.summary import Row, Score, Section

UNNAMED = "other files"
RUNTIME_NOTE = (
    "Wall time of a run on its own: work shared between runs is charged to each, and a row chosen "
    "from a grid is charged for the whole grid."
)


@dataclass(frozen=True)
class Line:
    """A method across benchmarks: its row in each section, or None."""

    rows: list[Row | None]

    @property
    def first(self) -> Row:
        return next(row for row in self.rows if row)


@dataclass(frozen=True)
class Suite:
    """Sections under one protocol, whatever their benchmark and its preprocessing."""

    sections: list[Section]

    @property
    def spans(self) -> bool:
        return len(self.sections) > 1

    @cached_property
    def records(self) -> list[Record]:
        return [record for section in self.sections for record in section.records]

    @property
    def keeps_order(self) -> bool:
        """Whether rows stay as the config lists them, which a grid's always do."""
        gridded = any(row.point for section in self.sections for row in section.rows)
        return gridded or self.sections[0].order == "config"

    @property
    def name(self) -> str:
        return "all" if self.spans else self.sections[0].benchmark

    @property
    def scope(self) -> str:
        if not self.spans:
            return self.sections[0].scope
        count = sum(len(section.tasks) for section in self.sections)
        return f"the {count} tasks of {', '.join(self.headings)}"

    @cached_property
    def headings(self) -> list[str]:
        firsts = [section.records[0] for section in self.sections]
        uses = Counter(record.benchmark for record in firsts)
        return [
            (record.benchmark or UNNAMED)
            + (f" ({_features(section)})" if uses[record.benchmark] > 1 else "")
            for section, record in zip(self.sections, firsts, strict=True)
        ]

    def caption(self, subject: str) -> str:
        if not self.spans:
            return self.sections[0].caption(subject)
        demo = [
            heading
            for heading, section in zip(self.headings, self.sections, strict=True)
            if naming.is_demo(section.records[0])
        ]
        return (
            f"{subject}. Protocol: {wording.describe_protocol(self.records[0])}. Selection: "
            f"{wording.describe_selection(self.records)}."
            + f" DEMO DATA: {', '.join(demo)}."
            * bool(demo)
        )

    def lines(self, metric: str) -> list[Line]:
        """The best first, with each benchmark counted once, unless the config's order is kept."""
        if not self.spans:
            return [Line([row]) for row in self.sections[0].ranked(metric)]
        by_title = [{row.title: row for row in section.rows} for section in self.sections]
        titles = dict.fromkeys(title for rows in by_title for title in rows)
        lines = [Line([rows.get(title) for rows in by_title]) for title in titles]
        if self.keeps_order:
            return lines

        def worse(line: Line) -> tuple[int, float]:
            means = [each.mean for each in self.means(line, metric) if isinstance(each, Score)]
            return -len(means), -fmean(means or [0])

        return sorted(lines, key=worse)

    def means(self, line: Line, metric: str) -> list[Score | str]:
        return [
            (row.mean(section.tasks, metric) or "n/a") if row else "-"
            for row, section in zip(line.rows, self.sections, strict=True)
        ]

    def notes(self) -> list[str]:
        """What each column is, and which lines join the results of different code."""
        if not self.spans:
            return []
        notes = []
        for heading, section in zip(self.headings, self.sections, strict=True):
            title = naming.benchmark_title(section.records[0])
            if not naming.built_in(section.records[0]):  # its title begins with its heading
                title = title.removeprefix(section.benchmark).removeprefix(", ")
            facts = [title, section.scope, _features(section)]
            notes.append(f"{heading}: {'; '.join(filter(None, facts))}.")
        for line in self.lines("accuracy"):
            if len({(row.records[0].method, row.records[0].code) for row in line.rows if row}) > 1:
                notes.append(f"The columns of {line.first.title} come from different code.")
        return notes


def comparable(sections: Sequence[Section]) -> list[Suite]:
    """A benchmark under two preprocessings makes two columns only beside another benchmark."""
    by_protocol: dict[str, list[Section]] = {}
    for section in sections:
        by_protocol.setdefault(wording.describe_protocol(section.records[0]), []).append(section)
    suites = []
    for members in by_protocol.values():
        kinds = {(each.benchmark, wording.describe_backbone(each.records[0])) for each in members}
        suites += [Suite(members)] if len(kinds) > 1 else [Suite([each]) for each in members]
    return suites


def summary_table(suite: Suite, metric: str) -> Table:
    """Methods by benchmarks."""
    lines = suite.lines(metric)
    rows = [line.first for line in lines]
    names, labels = row_labels(rows)
    scores = [suite.means(line, metric) for line in lines]
    gaps = ["n/a: a task has no figure."] * any("n/a" in own for own in scores)
    return Table(
        suite.caption(f"{wording.METRICS[metric]}, the mean of each benchmark's tasks"),
        [*names, *suite.headings],
        [[*label, *map(str, own)] for label, own in zip(labels, scores, strict=True)],
        len(names),
        best_cells(scores, len(names)),
        suite.notes() + gaps + wording.method_notes(suite.records),
        "summary",
        latex_labels(rows),
    )


def runtime_table(suite: Suite, metric: str) -> Table:
    """Methods by benchmarks, or by tasks if there is one benchmark, in the results' order."""
    lines, section = suite.lines(metric), suite.sections[0]
    rows = [line.first for line in lines]
    names, labels = row_labels(rows)
    if suite.spans:
        subject, columns = "Mean seconds per task", suite.headings
        times = [suite.means(line, "seconds") for line in lines]
    else:
        subject, columns = "Seconds per task", [*section.headings.values(), "Mean"]
        times = [row.figures(section.tasks, "seconds") for row in rows]
    notes = [RUNTIME_NOTE, *wording.trait_notes(suite.records)]
    if any(each.status == "ok" and each.standalone_seconds is None for each in suite.records):
        notes.append("n/a: stored without the time of its shared work; sweep it again.")
    cells = [[*label, *map(_seconds, own)] for label, own in zip(labels, times, strict=True)]
    return Table(
        suite.caption(subject),
        [*names, *columns],
        cells,
        len(names),
        notes=notes,
        name="runtime" if suite.spans else f"runtime-{section.benchmark}",
        latex=latex_labels(rows),
    )


def _seconds(time: Score | str) -> str:
    return time if isinstance(time, str) else f"{time.mean:.{3 if time.mean < 10 else 1}f}"


def _features(section: Section) -> str:
    steps = wording.describe_preprocessing(section.records)
    return ", ".join(filter(None, [wording.describe_backbone(section.records[0]), steps]))
