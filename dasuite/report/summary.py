"""Records arranged as methods by tasks, with a section for each protocol."""

from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from dasuite.data.catalogue import DEMO_NAMES, SURF_NAMES
from dasuite.experiment.results.records import Record, canonical, group
from dasuite.report import wording

DOMAIN_ORDER = {name: place for place, name in enumerate((*SURF_NAMES, *DEMO_NAMES))}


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
    by_task: dict[str, list[Record]]

    @property
    def title(self) -> str:
        return f"{self.name} {wording.describe_settings(self.point)}".strip()

    def counted(self, task: str) -> list[Record]:
        """The records behind the task's figure, in the order of their trials."""
        records = (each for each in self.by_task.get(task, []) if each.selected or not each.select)
        by_trial = {each.trial: each for each in records if each.status == "ok"}
        return [by_trial[trial] for trial in sorted(by_trial)]

    def score(self, task: str, metric: str = "accuracy") -> Score | str:
        """The figure, or a word for why there is none. Fewer trials than planned give none."""
        if task not in self.by_task:
            return "-"
        counted = self.counted(task)
        if len(counted) < self.records[0].protocol.trials:
            return (
                "failed"
                if any(each.status == "failed" for each in self.by_task[task])
                else "missing"
            )
        values = [getattr(record, metric) for record in counted]
        return "n/a" if None in values else Score(values)

    def scores(self, tasks: list[str], metric: str = "accuracy") -> list[Score] | None:
        """Every task's figure, or None if one is absent."""
        found = [score for task in tasks if isinstance(score := self.score(task, metric), Score)]
        return found if len(found) == len(tasks) else None

    def mean(self, tasks: list[str], metric: str = "accuracy") -> Score | None:
        scores = self.scores(tasks, metric)
        if scores is None:
            return None
        return Score(
            [fmean(trial) for trial in zip(*(score.trials for score in scores), strict=True)]
        )

    def figures(self, tasks: list[str], metric: str) -> list[Score | str]:
        """Each task's figure, then the mean."""
        return [*(self.score(task, metric) for task in tasks), self.mean(tasks, metric) or "n/a"]


@dataclass(frozen=True)
class Section:
    records: list[Record]
    tasks: list[str]
    rows: list[Row]

    @property
    def scope(self) -> str:
        return (
            f"{len(self.tasks)} tasks" if len(self.tasks) > 1 else wording.short_task(self.tasks[0])
        )

    def caption(self, subject: str, rows: list[Row] | None = None) -> str:
        """`subject`, then all that a reader must know about how the figures were made."""
        first = self.records[0]
        rules = dict.fromkeys(row.records[0].select for row in rows or self.rows)
        selection = ", ".join(wording.RULES[rule] for rule in rules if rule) or "none"
        demo = f" on {wording.DEMO_NOTICE}" if wording.is_demo(first) else ""
        return (
            f"{subject}{demo}. Protocol: {wording.describe_protocol(first)}. "
            f"Preprocessing: {wording.describe_preprocessing(self.records)}. Selection: "
            f"{selection}."
        )

    def ranked(self, metric: str) -> list[Row]:
        """The best mean first, and rows without one last. A grid keeps its own order."""
        if any(row.point for row in self.rows):
            return self.rows
        means = [row.mean(self.tasks, metric) for row in self.rows]
        order = sorted(range(len(means)), key=lambda i: -m.mean if (m := means[i]) else 1)
        return [self.rows[i] for i in order]


def summarise(records: list[Record]) -> list[Section]:
    def protocol(record: Record) -> bytes:
        return canonical(
            record.protocol, wording.describe_protocol(record), wording.is_demo(record)
        )

    return [_section(members) for members in group(records, protocol).values()]


def point_of(record: Record) -> dict[str, Any]:
    return {name: record.params.get(name) for name in record.grid}


def _section(records: list[Record]) -> Section:
    def identity(record: Record) -> bytes:
        if record.select:
            fixed = {
                name: value for name, value in record.params.items() if name not in record.grid
            }
            return canonical(record.name, record.method, fixed, record.grid, record.select)
        return canonical(record.name, record.method, record.params)

    rows = []
    for members in group(records, identity).values():
        first = members[0]
        name = f"{first.name} [{first.select}]" if first.select else first.name
        point = {} if first.select else point_of(first)
        rows.append(Row(name, point, members, group(members, lambda record: record.task)))
    tasks = sorted(dict.fromkeys(record.task for record in records), key=_paper_order)
    return Section(records, tasks, rows)


def _paper_order(task: str) -> list[int]:
    """By source and then target; by target alone if there are several sources."""
    places = [DOMAIN_ORDER.get(name, -1) for name in wording.domains_in(task)]
    return [len(DOMAIN_ORDER)] if -1 in places else places if len(places) == 2 else places[-1:]
