"""Records arranged for tables and figures.

A section has one benchmark and one protocol, with a line for each method and a column for each
task. A suite joins the sections that share a protocol, so that a method is seen across benchmarks.
"""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, Literal, TypeAlias

from dasuite.experiment.identity import is_chosen, line_of, point_of, table_of, task_of
from dasuite.experiment.records import Record, TaskName, canonical, group
from dasuite.report import wording

Order: TypeAlias = Literal["mean", "config"]

NO_BENCHMARK = "other files"
DECIMALS = 2


@dataclass(frozen=True)
class Score:
    """A figure over the trials. It prints as their mean and its standard error."""

    trials: list[float]

    @property
    def mean(self) -> float:
        return fmean(self.trials)

    @property
    def standard_error(self) -> float:
        """It is 0 for one trial."""
        return stdev(self.trials) / math.sqrt(len(self.trials)) if len(self.trials) > 1 else 0.0

    def text(self, decimals: int = DECIMALS) -> str:
        mean = f"{self.mean:.{decimals}f}"
        return f"{mean}±{self.standard_error:.{decimals}f}" if len(self.trials) > 1 else mean


def mean_of_tasks(figures: Sequence[Score | str]) -> Score | None:
    """Each trial's mean over the tasks, or None if a task has no figure."""
    trials = [figure.trials for figure in figures if isinstance(figure, Score)]
    if len(trials) < len(figures):
        return None
    return Score([fmean(trial) for trial in zip(*trials, strict=True)])


@dataclass(frozen=True)
class Line:
    """A method at one setting, or at whichever point of its grid a rule chose."""

    name: str
    point: dict[str, Any]  # Its place in its grid, unless a rule chooses from that grid.
    records: list[Record]
    by_task: dict[TaskName, list[Record]]

    @property
    def title(self) -> str:
        return f"{self.name} {wording.describe_settings(self.point)}".strip()

    def counted(self, task: TaskName) -> list[Record]:
        """The records behind the task's figure, in the order of their trials."""
        records = (r for r in self.by_task.get(task, []) if r.selected or not is_chosen(r))
        by_trial = {each.trial: each for each in records if each.status == "ok"}
        return [by_trial[trial] for trial in sorted(by_trial)]

    def score(self, task: TaskName, metric: str = "accuracy") -> Score | str:
        """The figure, or a word for why there is none. `metric` may also be "seconds"."""
        if metric == "seconds":
            return self.measured(task, lambda record: self._seconds(task, record.trial))
        return self.measured(task, lambda record: getattr(record, metric))

    def measured(self, task: TaskName, measure: Callable[[Record], float | None]) -> Score | str:
        """The figure that `measure` takes from each trial's record, or a word for its absence."""
        if task not in self.by_task:
            return "-"
        counted = self.counted(task)
        if len(counted) < self.records[0].protocol.trials:
            failed = any(each.status == "failed" for each in self.by_task[task])
            return "failed" if failed else "missing"
        values = [measure(record) for record in counted]
        known = [value for value in values if value is not None]
        return Score(known) if len(known) == len(values) else "n/a"

    def scores(self, tasks: list[TaskName], metric: str = "accuracy") -> list[Score] | None:
        """Every task's figure, or None if one is absent."""
        found = [score for task in tasks if isinstance(score := self.score(task, metric), Score)]
        return found if len(found) == len(tasks) else None

    def mean(self, tasks: list[TaskName], metric: str = "accuracy") -> Score | None:
        return mean_of_tasks([self.score(task, metric) for task in tasks])

    def figures(self, tasks: list[TaskName], metric: str) -> list[Score | str]:
        """Each task's figure, then the mean."""
        return [*(self.score(task, metric) for task in tasks), self.mean(tasks, metric) or "n/a"]

    def _seconds(self, task: TaskName, trial: int) -> float | None:
        """A chosen point costs what its whole grid does."""
        times = [each.standalone_seconds for each in self.by_task[task] if each.trial == trial]
        return None if None in times else sum(filter(None, times))


@dataclass(frozen=True)
class Section:
    records: list[Record]
    examples: dict[TaskName, Record]  # A record of each task, in the order of the columns.
    lines: list[Line]
    order: Order = "mean"

    @cached_property
    def tasks(self) -> list[TaskName]:
        return list(self.examples)

    @cached_property
    def headings(self) -> dict[TaskName, str]:
        return {task: wording.task_heading(record) for task, record in self.examples.items()}

    @property
    def benchmark(self) -> str:
        return self.records[0].benchmark

    @property
    def scope(self) -> str:
        """What a mean is taken over, such as "12 tasks"."""
        return f"{len(self.tasks)} tasks" if len(self.tasks) > 1 else self.headings[self.tasks[0]]

    @property
    def mean_scope(self) -> str:
        """Such as "the mean of 12 tasks", or else the only task."""
        return f"the mean of {self.scope}" if len(self.tasks) > 1 else self.scope

    @property
    def features(self) -> str:
        """Its backbone, if it has one, and its preprocessing."""
        steps = wording.describe_preprocessing(self.records)
        return ", ".join(filter(None, [wording.describe_backbone(self.records[0]), steps]))

    @property
    def keeps_order(self) -> bool:
        """Whether the lines stay as the config lists them, as a grid's always do."""
        return self.order == "config" or any(line.point for line in self.lines)

    def caption(self, subject: str, lines: list[Line] | None = None) -> str:
        """`subject`, then all that a reader must know about how the figures were made."""
        return sentences(self.with_benchmark(subject), self.conditions(lines))

    def with_benchmark(self, subject: str) -> str:
        title = wording.benchmark_title(self.records[0])
        return f"{subject} on {title}" if title else subject

    def conditions(self, lines: list[Line] | None = None) -> dict[str, str]:
        """How the figures of these lines were made. What does not apply is empty."""
        first, shown = self.records[0], lines or self.lines
        return {
            "Backbone": wording.describe_backbone(first),
            "Protocol": wording.describe_protocol(first),
            "Preprocessing": wording.describe_preprocessing(self.records),
            "Selection": wording.describe_selection(line.records[0] for line in shown),
        }

    def ordered(self, metric: str) -> list[Line]:
        """The best mean first and lines without a mean last, unless the config's order is kept."""

        def mean(line: Line) -> float:
            score = line.mean(self.tasks, metric)
            return score.mean if score else -math.inf

        return self.lines if self.keeps_order else sorted(self.lines, key=mean, reverse=True)


@dataclass(frozen=True)
class SuiteLine:
    """A method across benchmarks."""

    by_section: list[Line | None]

    @property
    def first(self) -> Line:
        return next(filter(None, self.by_section))


@dataclass(frozen=True)
class Suite:
    """Sections under one protocol, whatever their benchmark and its preprocessing."""

    sections: list[Section]

    @property
    def has_several(self) -> bool:
        return len(self.sections) > 1

    @cached_property
    def records(self) -> list[Record]:
        return [record for section in self.sections for record in section.records]

    @property
    def keeps_order(self) -> bool:
        return any(section.keeps_order for section in self.sections)

    @property
    def name(self) -> str:
        return "all" if self.has_several else self.sections[0].benchmark

    @property
    def scope(self) -> str:
        if not self.has_several:
            return self.sections[0].scope
        count = sum(len(section.tasks) for section in self.sections)
        return f"the {count} tasks of {', '.join(self.headings)}"

    @cached_property
    def headings(self) -> list[str]:
        """Each section's benchmark, with its features if that benchmark has several sections."""
        uses = Counter(section.benchmark for section in self.sections)
        headings = []
        for section in self.sections:
            name = section.benchmark or NO_BENCHMARK
            headings.append(f"{name} ({section.features})" if uses[section.benchmark] > 1 else name)
        return headings

    def caption(self, subject: str) -> str:
        if not self.has_several:
            return self.sections[0].caption(subject)
        headed = zip(self.headings, self.sections, strict=True)
        demo = (heading for heading, each in headed if wording.is_demo(each.records[0]))
        conditions = {
            "Protocol": wording.describe_protocol(self.records[0]),
            "Selection": wording.describe_selection(self.records),
            "DEMO DATA": ", ".join(demo),
        }
        return sentences(subject, conditions)

    def ordered(self, metric: str) -> list[SuiteLine]:
        """The best first, with each benchmark counted once, unless the config's order is kept."""
        if not self.has_several:
            return [SuiteLine([line]) for line in self.sections[0].ordered(metric)]
        by_title = [{line.title: line for line in section.lines} for section in self.sections]
        titles = dict.fromkeys(title for own in by_title for title in own)
        lines = [SuiteLine([own.get(title) for own in by_title]) for title in titles]

        def count_and_mean(line: SuiteLine) -> tuple[int, float]:
            means = [each.mean for each in self.means(line, metric) if isinstance(each, Score)]
            return len(means), fmean(means or [0])

        return lines if self.keeps_order else sorted(lines, key=count_and_mean, reverse=True)

    def means(self, line: SuiteLine, metric: str) -> list[Score | str]:
        return [
            (own.mean(section.tasks, metric) or "n/a") if own else "-"
            for own, section in zip(line.by_section, self.sections, strict=True)
        ]


def make_sections(records: Sequence[Record], order: Order = "mean") -> list[Section]:
    """The candidates of a consensus are left out: they span preprocessings, and are ranked."""
    records = [record for record in records if record.select != "consensus"]
    examples = {(record.benchmark, record.task_name): record for record in records}
    is_demo = {task: wording.is_demo(record) for task, record in examples.items()}

    def section_of(record: Record) -> tuple[bytes, str, bool]:
        # The description adds what follows from the task: several sources, or unequal widths.
        described = wording.describe_protocol(record)
        return table_of(record), described, is_demo[record.benchmark, record.task_name]

    return [_make_section(own, order) for own in group(records, section_of).values()]


def make_suites(sections: Sequence[Section]) -> list[Suite]:
    """Sections that differ only in their preprocessing are not joined."""
    suites = []
    for own in group(sections, lambda each: wording.describe_protocol(each.records[0])).values():
        kinds = {(each.benchmark, wording.describe_backbone(each.records[0])) for each in own}
        suites += [Suite(own)] if len(kinds) > 1 else [Suite([each]) for each in own]
    return suites


def sentences(subject: str, conditions: Mapping[str, str]) -> str:
    """A caption: its subject, then each of the conditions that is not empty."""
    stated = (f"{name}: {value}." for name, value in conditions.items() if value)
    return " ".join([f"{subject}.", *stated])


def _make_section(records: list[Record], order: Order) -> Section:
    def line_and_grid(record: Record) -> tuple[bytes, bytes]:
        return line_of(record), canonical(record.grid) if is_chosen(record) else b""

    lines = [_make_line(own) for own in group(records, line_and_grid).values()]
    uses = Counter(line.name for line in lines if not line.point)
    for place, line in enumerate(lines):
        if uses[line.name] > 1 and not line.point:  # Two grids share a label and a rule.
            grid = wording.describe_settings(line.records[0].grid)
            lines[place] = replace(line, name=f"{line.name} {grid}")
    examples = {task: own[0] for task, own in group(records, task_of).items()}
    columns = dict(sorted(examples.items(), key=lambda item: _place_in_papers(item[1])))
    return Section(records, columns, lines, order)


def _make_line(records: list[Record]) -> Line:
    first, by_task = records[0], group(records, task_of)
    if is_chosen(first):
        return Line(f"{first.name} [{first.select}]", {}, records, by_task)
    return Line(first.name, point_of(first), records, by_task)


def _place_in_papers(record: Record) -> list[int]:
    """A sort key: a benchmark's own tasks, then its others by target, then all the rest."""
    domains = [each for each in wording.built_in_domains(record) if each]
    if len(domains) <= len(record.sources) or len({each.benchmark for each in domains}) > 1:
        return [2]
    benchmark, pair = domains[0].benchmark, tuple(domains)
    if pair in benchmark.pairs:
        return [0, benchmark.pairs.index(pair)]
    return [1, benchmark.members.index(domains[-1])]
