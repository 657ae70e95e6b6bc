"""Records arranged for tables and figures: methods by tasks, benchmarks or an option's values.

A grid of hyperparameters is called a search here, to tell it from a `Grid`.
"""

import dataclasses
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from statistics import fmean, stdev
from typing import Any, TypeAlias

from msgspec.structs import replace

from dasuite.errors import InputError
from dasuite.experiment.identity import is_chosen, line_of, point_of, table_of, task_of, version_of
from dasuite.experiment.records import RULES_ACROSS_METHODS, Record, TaskName, canonical, group
from dasuite.metrics import METRICS
from dasuite.report import domains, wording
from dasuite.report.options import ReportOptions

# The options of a protocol for which a config may list several values, and what they count.
AXES = {
    "shots": "labelled target samples per class",
    "source_per_class": "source samples per class",
    "label_shift": "alpha of the label shift",
}
Measure: TypeAlias = Callable[[Record], float | None]


@dataclass(frozen=True)
class Score:
    """A figure in each trial."""

    trials: Sequence[float]

    @property
    def mean(self) -> float:
        return fmean(self.trials)

    def spread(self, options: ReportOptions) -> float | None:
        if len(self.trials) < 2:
            return None
        divisor = len(self.trials) if options.spread == "standard-error" else 1
        return stdev(self.trials) / math.sqrt(divisor)


def score_of(trials: Iterable[Any], otherwise: str = "n/a") -> Score | str:
    values = list(trials)
    return otherwise if None in values else Score(values)


def mean_of(scores: Sequence[Score | str]) -> Score | str:
    """Each trial's mean over the scores, if none is absent."""
    trials = [score.trials for score in scores if isinstance(score, Score)]
    return Score([*map(fmean, zip(*trials, strict=True))]) if len(trials) == len(scores) else "n/a"


def trial_of(record: Record) -> tuple[int, int]:
    return record.protocol.seed, record.trial


def metric_of(records: Sequence[Record]) -> str:
    """The metric that the records were swept with, or the usual one if they differ."""
    used = {record.metric for record in records}
    if len(used) == 1:
        return used.pop()
    return "hos" if records[0].protocol.open_set else "accuracy"


@dataclass(eq=False)
class Task:
    """One task under one protocol."""

    name: TaskName
    example: Record
    trials: int

    @cached_property
    def heading(self) -> str:
        return domains.task_heading(self.example)


@dataclass(eq=False)
class Line:
    """A method at one setting, or at whichever point of its search a rule chose."""

    name: str
    point: dict[str, Any]  # Its place in its search, unless a rule chooses the point.
    runs: dict[Task, list[Record]]

    @property
    def title(self) -> str:
        return f"{self.name} {wording.describe_settings(self.point)}".strip()

    @cached_property
    def records(self) -> list[Record]:
        return [record for own in self.runs.values() for record in own]

    @property
    def first(self) -> Record:
        return self.records[0]

    @cached_property
    def counted(self) -> dict[Task, list[Record]]:
        """The records behind each task's figure, in the order of their trials."""
        counted = defaultdict(list)
        for task, runs in self.runs.items():
            shown = (record for record in runs if record.selected or not record.select)
            by_trial = {trial_of(record): record for record in shown if record.status == "ok"}
            counted[task] = [by_trial[trial] for trial in sorted(by_trial)]
        return counted

    def score(self, task: Task, measure: Measure) -> Score | str:
        """What `measure` takes from each trial's record, or a word for why there is no figure."""
        if task not in self.runs:
            return "-"
        counted = self.counted[task]
        if len(counted) < task.trials:
            return "failed" if any(r.status == "failed" for r in self.runs[task]) else "missing"
        return score_of(map(measure, counted))

    def mean(self, tasks: Sequence[Task], measure: Measure) -> Score | str:
        if self.runs.keys().isdisjoint(tasks):
            return "-"
        return mean_of([self.score(task, measure) for task in tasks])


@dataclass(eq=False)
class Grid:
    """A line for each method, and a column for each task or else for each of its `parts`.

    The parts are grids by task. They are different benchmarks under one protocol, or else one
    benchmark at each value of the option `varied`.
    """

    records: list[Record]
    tasks: list[Task]
    lines: list[Line]  # in the config's order
    options: ReportOptions
    parts: Sequence["Grid"] = ()
    varied: str = ""

    @property
    def first(self) -> Record:
        return self.records[0]

    @cached_property
    def metric(self) -> str:
        return metric_of(self.records)

    @property
    def measure(self) -> Measure:
        return attrgetter(self.metric)

    @property
    def metric_heading(self) -> str:
        return METRICS[self.metric].heading

    @property
    def spans_benchmarks(self) -> bool:
        return len(self.parts) > 1 and not self.varied

    @property
    def name(self) -> str:
        return "all" if self.spans_benchmarks else self.first.benchmark

    @cached_property
    def protocol(self) -> str:
        records = self.parts[0].records if self.parts else self.records
        return wording.describe_protocol(records, self.options.spread_name, self.varied)

    @property
    def features(self) -> str:
        """Its backbone, if it has one, and its preprocessing."""
        steps = wording.describe_preprocessing(self.records)
        return wording.joined(wording.describe_backbone(self.first), steps)

    @property
    def scope(self) -> str:
        """What a mean is taken over, such as "12 tasks"."""
        if self.spans_benchmarks:
            return f"the {len(self.tasks)} tasks of {', '.join(self.headings)}"
        tasks = self.parts[0].tasks if self.parts else self.tasks
        return f"{len(tasks)} tasks" if len(tasks) > 1 else tasks[0].heading

    @property
    def mean_scope(self) -> str:
        return f"the mean of {self.scope}" if len(self.tasks) > 1 else self.scope

    @property
    def headings(self) -> list[str]:
        if not self.parts:
            return [*(task.heading for task in self.tasks), "Mean"]
        if self.varied:
            return [option_value(part, self.varied)[1] for part in self.parts]
        names = [part.name or "other files" for part in self.parts]
        return [
            f"{name} ({part.features})" if names.count(name) > 1 else name
            for name, part in zip(names, self.parts, strict=True)
        ]

    def scores(self, line: Line, measure: Measure | None = None) -> list[Score | str]:
        """The line's figure under each of the headings. By default it is the metric."""
        measure = measure or self.measure
        if self.parts:
            return [line.mean(part.tasks, measure) for part in self.parts]
        scores = [line.score(task, measure) for task in self.tasks]
        return [*scores, mean_of(scores)]

    def has(self, line: Line, measure: Measure) -> bool:
        """Whether the line has this figure on every task."""
        return isinstance(line.mean(self.tasks, measure), Score)

    @property
    def keeps_order(self) -> bool:
        """Whether the lines stay as the config lists them, as the points of a search always do."""
        return self.options.order == "config" or any(line.point for line in self.lines)

    @cached_property
    def ranked(self) -> list[Line]:
        """The best line first, with each part counted once, unless the config's order is kept."""

        def count_and_mean(line: Line) -> tuple[int, float]:
            scores = (line.mean(part.tasks, self.measure) for part in self.parts or [self])
            means = [score.mean for score in scores if isinstance(score, Score)]
            return len(means), fmean(means or [0])

        if self.keeps_order:
            return self.lines
        return sorted(self.lines, key=count_and_mean, reverse=True)

    def caption(self, subject: str, shown: Sequence[Record] = ()) -> str:
        """`subject`, then all that a reader must know about how the `shown` records were made."""
        selection = wording.describe_selection(shown or self.records)
        if self.spans_benchmarks:
            headed = zip(self.headings, self.parts, strict=True)
            demo = ", ".join(heading for heading, part in headed if domains.is_demo(part.first))
            conditions = {"Protocol": self.protocol, "Selection": selection, "DEMO DATA": demo}
            return wording.sentences(subject, conditions)
        conditions = {
            "Backbone": wording.describe_backbone(self.first),
            "Protocol": self.protocol,
            "Preprocessing": wording.describe_preprocessing(self.records),
            "Selection": selection,
        }
        title = domains.benchmark_title(self.first)
        return wording.sentences(wording.joined(subject, title, separator=" on "), conditions)


def by_task(records: Iterable[Record], options: ReportOptions) -> list[Grid]:
    """A grid for each benchmark and protocol.

    The candidates of a choice across methods are left out, since they span preprocessings.
    """
    shown = [record for record in records if record.select not in RULES_ACROSS_METHODS]
    examples = {(record.benchmark, record.task): record for record in shown}
    # Demo data, several sources and unequal widths each set a task apart.
    kinds = {
        task: (domains.is_demo(record), len(record.widths) > 2, len(set(record.widths)) > 1)
        for task, record in examples.items()
    }

    def kind_of(record: Record) -> Hashable:
        return table_of(pooled(record, options)), kinds[record.benchmark, record.task]

    grids = []
    for own in group(shown, kind_of).values():
        trials = own[0].protocol.trials * len({record.protocol.seed for record in own})
        tasks = [Task(name, runs[0], trials) for name, runs in group(own, task_of).items()]
        tasks.sort(key=lambda task: domains.place_in_papers(task.example))
        grids.append(Grid(own, tasks, lines_of(own, tasks), options))
        if options.pool_seeds:
            _check_pooled(grids[-1])
    return grids


def lines_of(records: Iterable[Record], tasks: Sequence[Task]) -> list[Line]:
    """The lines of those records that are on these tasks."""

    def line_and_search(record: Record) -> tuple[bytes, bytes]:
        return line_of(record), canonical(record.grid) if is_chosen(record) else b""

    named, lines = {task.name: task for task in tasks}, []
    shown = (record for record in records if task_of(record) in named)
    for own in group(shown, line_and_search).values():
        first, runs = own[0], group(own, lambda record: named[task_of(record)])
        if is_chosen(first):
            lines.append(Line(f"{first.name} [{first.select}]", {}, runs))
        else:
            lines.append(Line(first.name, point_of(first), runs))
    uses = Counter(line.title for line in lines)
    for line in lines:
        if uses[line.title] > 1 and is_chosen(line.first):  # Two searches share a label and a rule.
            line.name += f" {wording.describe_settings(line.first.grid)}"
    return lines


def pooled(record: Record, options: ReportOptions) -> Record:
    """The record without its seed, if seeds are pooled. This is only for grouping."""
    if not options.pool_seeds:
        return record
    return replace(record, protocol=dataclasses.replace(record.protocol, seed=0))


def _check_pooled(grid: Grid) -> None:
    for line in grid.lines:
        for runs in line.runs.values():
            if len({(version_of(r), *r.checksums.values()) for r in runs}) > 1:
                raise InputError(
                    f"--pool-seeds: the sweeps of {wording.without_source(line.title)} differ in "
                    "their code, settings or data too; repeat the older ones"
                )


def by_benchmark(grids: Sequence[Grid]) -> list[Grid]:
    """A grid for each protocol. Grids that differ only in their preprocessing are not joined."""
    found = []
    for own in group(grids, lambda grid: grid.protocol).values():
        kinds = {(grid.name, wording.describe_backbone(grid.first)) for grid in own}
        found += [_joined(own)] if len(kinds) > 1 else [_joined([grid]) for grid in own]
    return found


def by_value(grids: Sequence[Grid]) -> list[Grid]:
    """A grid for each list of an option's values.

    With two lists, there is a grid along the first for each value of the second.
    """
    found: list[Grid] = []
    for option in dict.fromkeys(name for g in grids for r in g.records for name in r.varied):
        listed = [g for g in apart_from(found, grids) if any(option in r.varied for r in g.records)]
        found += _along(option, listed)
    return found


def apart_from(joined: Sequence[Grid], grids: Sequence[Grid]) -> list[Grid]:
    """The grids that are not parts of the `joined` ones."""
    return [grid for grid in grids if not any(grid in each.parts for each in joined)]


def _along(option: str, grids: Sequence[Grid]) -> list[Grid]:
    def all_but_the_option(grid: Grid) -> bytes:
        protocol = vars(grid.first.protocol) | {option: None}
        protocol["seed"] = sorted({record.protocol.seed for record in grid.records})
        tasks = [task.name for task in grid.tasks]
        return canonical(grid.name, grid.first.backbone.get("name"), protocol, tasks)

    return [
        _joined(sorted(own, key=lambda grid: option_value(grid, option)[0]), option)
        for own in group(grids, all_but_the_option).values()
        if len(own) > 1
    ]


def option_value(grid: Grid, option: str) -> tuple[float, str]:
    """The option's value, as a place on an axis and as a heading."""
    value = getattr(grid.first.protocol, option)
    if isinstance(value, dict):
        return fmean(value.values()), wording.describe_counts(value)
    if value is None:
        return math.inf, "all" if option == "source_per_class" else "none"
    return value, f"{value:g}"


def _joined(parts: Sequence[Grid], varied: str = "") -> Grid:
    lines: dict[str, Line] = {}
    for part in parts:
        for line in part.lines:
            lines.setdefault(line.title, Line(line.name, line.point, {})).runs.update(line.runs)
    records = [record for part in parts for record in part.records]
    tasks = [task for part in parts for task in part.tasks]
    return Grid(records, tasks, list(lines.values()), parts[0].options, parts, varied)
