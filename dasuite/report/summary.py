"""Records arranged as methods by tasks, with a section for each benchmark and protocol."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, stdev
from typing import Any, Literal, TypeAlias

from dasuite.experiment.results.identity import is_chosen, line_of, point_of, table_of, task_of
from dasuite.experiment.results.records import Record, TaskName, canonical, group
from dasuite.report import naming, wording

Order: TypeAlias = Literal["mean", "config"]


@dataclass(frozen=True)
class Score:
    trials: list[float]

    @property
    def mean(self) -> float:
        return fmean(self.trials)

    def __str__(self) -> str:
        if len(self.trials) == 1:
            return f"{self.mean:.2f}"
        return f"{self.mean:.2f}±{stdev(self.trials) / len(self.trials) ** 0.5:.2f}"


@dataclass(frozen=True)
class Row:
    """A method at one setting, or at whichever point of its grid a rule chose."""

    name: str
    point: dict[str, Any]  # its place in a grid that no rule selects from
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
        """The figure, or a word for why there is none. Fewer trials than planned give none."""
        if task not in self.by_task:
            return "-"
        counted = self.counted(task)
        if len(counted) < self.records[0].protocol.trials:
            failed = any(each.status == "failed" for each in self.by_task[task])
            return "failed" if failed else "missing"
        if metric == "seconds":
            values = [self._seconds(task, record.trial) for record in counted]
        else:
            values = [getattr(record, metric) for record in counted]
        known = [value for value in values if value is not None]
        return Score(known) if len(known) == len(values) else "n/a"

    def scores(self, tasks: list[TaskName], metric: str = "accuracy") -> list[Score] | None:
        """Every task's figure, or None if one is absent."""
        found = [score for task in tasks if isinstance(score := self.score(task, metric), Score)]
        return found if len(found) == len(tasks) else None

    def mean(self, tasks: list[TaskName], metric: str = "accuracy") -> Score | None:
        scores = self.scores(tasks, metric)
        if scores is None:
            return None
        return Score(
            [fmean(trial) for trial in zip(*(score.trials for score in scores), strict=True)]
        )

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
    examples: dict[TaskName, Record]  # a record of each task, in the order of the columns
    rows: list[Row]
    order: Order = "mean"

    @cached_property
    def tasks(self) -> list[TaskName]:
        return list(self.examples)

    @cached_property
    def headings(self) -> dict[TaskName, str]:
        return {task: naming.heading(record) for task, record in self.examples.items()}

    @property
    def benchmark(self) -> str:
        return self.records[0].benchmark

    @property
    def scope(self) -> str:
        return f"{len(self.tasks)} tasks" if len(self.tasks) > 1 else self.headings[self.tasks[0]]

    def caption(self, subject: str, rows: list[Row] | None = None) -> str:
        """`subject`, then all that a reader must know about how the figures were made."""
        first = self.records[0]
        title, backbone = naming.benchmark_title(first), wording.describe_backbone(first)
        sentences = [
            f"{subject} on {title}" if title else subject,
            f"Backbone: {backbone}" if backbone else "",
            f"Protocol: {wording.describe_protocol(first)}",
            f"Preprocessing: {wording.describe_preprocessing(self.records)}",
            f"Selection: {wording.describe_selection(r.records[0] for r in rows or self.rows)}",
        ]
        return " ".join(f"{sentence}." for sentence in sentences if sentence)

    def ranked(self, metric: str) -> list[Row]:
        """The best mean first, and rows without one last. A grid keeps its own order."""
        if self.order == "config" or any(row.point for row in self.rows):
            return self.rows
        means = [row.mean(self.tasks, metric) for row in self.rows]
        order = sorted(range(len(means)), key=lambda i: -m.mean if (m := means[i]) else 1)
        return [self.rows[i] for i in order]


def summarise(records: Sequence[Record], order: Order = "mean") -> list[Section]:
    examples = {(record.benchmark, record.task_name): record for record in records}
    demo = {task: naming.is_demo(record) for task, record in examples.items()}

    def section(record: Record) -> tuple[bytes, str, bool]:
        # Several sources and unequal widths follow from the task, and are protocols too.
        described = wording.describe_protocol(record)
        return table_of(record), described, demo[record.benchmark, record.task_name]

    return [_section(members, order) for members in group(records, section).values()]


def _section(records: list[Record], order: Order) -> Section:
    def row(record: Record) -> tuple[bytes, bytes]:
        return line_of(record), canonical(record.grid) if is_chosen(record) else b""

    rows = [_row(members) for members in group(records, row).values()]
    uses = Counter(row.name for row in rows if not row.point)
    for place, each in enumerate(rows):
        if uses[each.name] > 1 and not each.point:  # two grids under one label and rule
            grid = wording.describe_settings(each.records[0].grid)
            rows[place] = replace(each, name=f"{each.name} {grid}")
    examples = {task: own[0] for task, own in group(records, task_of).items()}
    columns = dict(sorted(examples.items(), key=lambda item: naming.paper_order(item[1])))
    return Section(records, columns, rows, order)


def _row(records: list[Record]) -> Row:
    first, by_task = records[0], group(records, task_of)
    if is_chosen(first):
        return Row(f"{first.name} [{first.select}]", {}, records, by_task)
    return Row(first.name, point_of(first), records, by_task)
