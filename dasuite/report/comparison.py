"""Comparing results with other results, or with the published figures."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from dasuite.data.benchmarks import DEFAULT, Benchmark
from dasuite.errors import InputError
from dasuite.experiment.identity import changed_settings, identity
from dasuite.experiment.records import Record, Results, TaskName, canonical, group
from dasuite.experiment.selection import contest
from dasuite.report import wording
from dasuite.report.published import Quote, checkable_methods, paper_settings, quote_for
from dasuite.report.sections import Line, Score, make_sections

ROUNDING = 1e-9


class Difference(msgspec.Struct, frozen=True, kw_only=True):
    message: str = ""
    status: str = "different"  # or failed, missing or unreadable
    label: str = ""
    benchmark: str = ""
    task: str = ""
    trial: int | None = None  # None for a mean over the trials
    accuracy: float | None = None  # the figure found, in the metric that is compared
    expected: float | None = None
    tolerance: float | None = None


@dataclass
class Comparison:
    """How figures are compared, and what has been found so far."""

    metric: str = "accuracy"
    tolerance: float | None = None  # By default it is a published line's own, or else 0.
    allow_better: bool = False
    compared: int = 0
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, title: str, cell: Difference, found: Record | float | None, source: str) -> None:
        """Compare a figure, or a record's, with the one that `cell` expects from `source`."""
        assert cell.expected is not None and cell.tolerance is not None
        self.compared += 1
        record = found if isinstance(found, Record) else None
        figure = getattr(found, self.metric) if isinstance(found, Record) else found
        if figure is None:
            status = "failed" if record and record.status == "failed" else "missing"
            message = (
                f"{title}: {status}{self._why(record)}; expected {cell.expected:.2f} ({source})"
            )
            self.differences.append(replace(cell, message=message, status=status))
            return
        gain = figure - cell.expected
        if not (abs(gain) <= cell.tolerance + ROUNDING or (self.allow_better and gain > 0)):
            message = (
                f"{title}: {figure:.2f} against {cell.expected:.2f} ({source}); "
                f"off by {gain:+.3f}, tolerance {cell.tolerance:g}"
            )
            self.differences.append(replace(cell, message=message, accuracy=figure))

    def _why(self, record: Record | None) -> str:
        """The reason, in brackets, why a record has no figure."""
        if record is None or record.status != "ok":
            return f" ({record.error})" if record and record.error else ""
        if record.accuracy is None:
            return " (the target has no labels)"
        return f" (it has no {self.metric})"


def against_results(comparison: Comparison, results: list[Record], reference: list[Record]) -> None:
    """Every run that has a figure in `reference` is expected, and each choice among them."""
    metric = comparison.metric
    expected = [record for record in reference if getattr(record, metric) is not None]
    if not expected:
        raise InputError(
            f"there is nothing to compare: no run of the reference has a {metric} figure; "
            "give other results, or another --metric"
        )
    pairs = list(_matches(results, expected, reference))
    if not any(ours for ours, _ in pairs):
        here, there = _conditions(results[0]), _conditions(reference[0])
        hint = f" (here {here}; in the reference {there})" if here != there else ""
        raise InputError(
            "there is nothing to compare: the two share no scored run with the same label, "
            f"benchmark, task and protocol{hint}; give results of the same config"
        )
    several_benchmarks = len({record.benchmark for record in expected}) > 1
    chosen = {contest(each): each for each in results if each.selected}
    for ours, theirs in pairs:
        place = wording.task_heading(theirs)
        if several_benchmarks and theirs.benchmark:
            place = f"{theirs.benchmark} {place}"
        if theirs.protocol.trials > 1:
            place += f" trial {theirs.trial}"
        cell = Difference(
            label=wording.describe_run(theirs),
            benchmark=theirs.benchmark,
            task=theirs.task,
            trial=theirs.trial,
            expected=getattr(theirs, metric),
            tolerance=comparison.tolerance or 0,
        )
        other_data = ours and _checksums(ours) != _checksums(theirs)
        source = "the reference, whose data differs" if other_data else "the reference"
        comparison.add(f"{cell.label} {place}", cell, ours, source)
        if ours is None or ours.status != "ok":
            continue
        comparison.notes += _notes_on_changes(ours, theirs)
        if theirs.selected and ours.select == theirs.select and not ours.selected:
            choice = chosen.get(contest(ours))
            name = wording.describe_run(choice) if choice else "nothing"
            title = f"{place}, where {ours.select} chooses {name} in place of {cell.label}"
            comparison.add(title, cell, choice, source)
    matched = {id(ours) for ours, _ in pairs}
    if extra := [record for record in results if id(record) not in matched]:
        names = ", ".join(dict.fromkeys(record.name for record in extra))
        comparison.notes.append(
            f"not checked, having no {metric} in the reference: {len(extra)} run(s) of {names}"
        )


def _matches(
    results: list[Record], expected: list[Record], reference: list[Record]
) -> Iterator[tuple[Record | None, Record]]:
    """Our run for each expected one: the same result, or else the same computation renamed."""
    ours = group(results, identity)
    in_reference = {identity(record) for record in reference}
    unmatched = (record for key, own in ours.items() if key not in in_reference for record in own)
    spare = group(unmatched, _computation)
    for theirs in expected:
        if same := ours.get(identity(theirs)):
            yield from ((record, theirs) for record in same)
            continue
        alike = spare.get(_computation(theirs), [])
        alike = [each for each in alike if not changed_settings(each.params, theirs.params)]
        alike = [each for each in alike if each.name == theirs.name] or alike
        if alike:
            spare[_computation(theirs)].remove(alike[0])
        yield next(iter(alike), None), theirs


def _computation(record: Record) -> bytes:
    """A key for a run's method, data and protocol, which ignores its names and its settings."""
    names = [*record.sources, record.target]
    return canonical(
        record.method,
        _checksums(record),
        [record.preprocessing.get(name) for name in names],
        [record.protocol.source_limit(name) for name in record.sources],
        dataclasses.replace(record.protocol, preprocess=(), source_per_class=None),
        record.backbone.get("name"),
        record.trial,
    )


def _checksums(record: Record) -> list[str]:
    return [record.checksums.get(name, name) for name in (*record.sources, record.target)]


def _notes_on_changes(ours: Record, theirs: Record) -> Iterator[str]:
    """How the two versions of a result differ, whether or not their figures do."""
    if ours.name != theirs.name:
        yield f"{ours.name} is compared with the reference's {theirs.name}"
    if ours.params != theirs.params:
        now = {n: v for n, v in ours.params.items() if (n, v) not in theirs.params.items()}
        then = {n: v for n, v in theirs.params.items() if (n, v) not in ours.params.items()}
        yield (
            f"the settings of {ours.name} differ: {wording.describe_settings(now) or 'nothing'} "
            f"here, {wording.describe_settings(then) or 'nothing'} in the reference"
        )
    if _checksums(ours) != _checksums(theirs):
        yield f"the data of {ours.task} differs from the reference's"
    if libraries := changed_settings(ours.libraries, theirs.libraries):
        versions = (f"{n} {ours.libraries[n]} against {theirs.libraries[n]}" for n in libraries)
        yield f"versions differ from the reference's: {', '.join(versions)}"


def _conditions(record: Record) -> str:
    steps = wording.describe_preprocessing([record])
    return f"{wording.describe_protocol(record)} with preprocess {steps}"


def against_published(comparison: Comparison, results: Results) -> None:
    """A method is expected on the tasks planned for it, or on all of them if there is no plan."""
    checked: set[tuple[str, str]] = set()  # labels, each with its benchmark
    unchecked: set[tuple[str, str]] = set()
    for section in make_sections(results.results):
        for line in section.lines:
            was_checked = _check_line(comparison, line, results)
            (checked if was_checked else unchecked).add((line.records[0].name, section.benchmark))
    unchecked |= {(r.name, r.benchmark) for r in results.results if r.select == "consensus"}
    comparison.differences += _methods_without_records(results)
    if not comparison.compared:
        raise InputError(
            "there is nothing to compare: no run has the data, protocol and settings of a "
            "published figure that can be checked; sweep all12 or leaderboard on the real data"
        )
    several_benchmarks = len({record.benchmark for record in results.results}) > 1
    titles = set()
    for name, benchmark in unchecked:
        title = f"{name} on {benchmark}" if several_benchmarks and benchmark else name
        titles.add(f"{title} (in part)" if (name, benchmark) in checked else title)
    if titles:
        comparison.notes.append(
            "not checked, having no published figure with the same data, protocol and settings: "
            + ", ".join(sorted(titles))
        )


def _check_line(comparison: Comparison, line: Line, results: Results) -> bool:
    """Compare the line with its published figures. Return whether it has any that can be."""
    quotes = {
        task: quote
        for task, records in line.by_task.items()
        if (quote := quote_for(records[0])) and quote.published.tolerance is not None
    }
    if not quotes:
        return False
    for task, quote in quotes.items():
        score = line.score(task)
        unscored = (record for record in line.by_task[task] if record.accuracy is None)
        found = score.mean if isinstance(score, Score) else next(unscored, None)
        _check_quote(comparison, line, quote, found)
    for quote in _quotes_without_records(line, list(quotes.values()), results):
        _check_quote(comparison, line, quote, None)
    record, benchmark = line.records[0], next(iter(quotes.values())).benchmark
    theirs = paper_settings(benchmark, record.method, record.protocol.splits)
    if added_or_removed := record.params.keys() ^ theirs.keys():
        comparison.notes.append(
            f"the settings of {record.name} differ from this version's, as only one has "
            f"{', '.join(sorted(added_or_removed))}"
        )
    return True


def _check_quote(
    comparison: Comparison, line: Line, quote: Quote, found: Record | float | None
) -> None:
    benchmark, published = quote.benchmark, quote.published
    source, target = benchmark.pairs[quote.place]
    cell = Difference(
        label=line.title,
        benchmark=benchmark.name,
        task=str(TaskName((source.name,), target.name)),
        expected=quote.value,
        tolerance=published.tolerance if comparison.tolerance is None else comparison.tolerance,
    )
    place = benchmark.tasks[quote.place]
    if benchmark.name != DEFAULT:
        place = f"{benchmark.name} {place}"
    if published.splits == "official":
        place += " on the official splits"
    comparison.add(f"{line.title} {place}", cell, found, f"quoted from {quote.citation}")


def _quotes_without_records(line: Line, found: list[Quote], results: Results) -> Iterator[Quote]:
    """The published figures of tasks that were planned for the line, and have no record."""
    name, first = line.records[0].name, found[0]
    absent = set(range(len(first.published.cells))) - {quote.place for quote in found}
    if not absent:
        return
    planned = set(results.planned.get(name, []))
    recorded = {record.task for record in results.results if record.name == name}
    aliases = _aliases(first.benchmark, results.results)
    for place in sorted(absent):
        source, target = first.benchmark.pairs[place]
        spellings = {
            str(TaskName((one,), other))
            for one in aliases[source.entry.name]
            for other in aliases[target.entry.name]
        }
        if not planned or spellings & (planned - recorded):
            yield first._replace(place=place)


def _aliases(benchmark: Benchmark, records: list[Record]) -> dict[str, set[str]]:
    """What the records call each of the benchmark's domains."""
    names = {member.entry.name: {member.name} for member in benchmark.members}
    for record, *_ in group(records, lambda each: (each.benchmark, each.task_name)).values():
        for name in record.known_as:
            if (domain := wording.built_in_domain(record, name)) and domain.benchmark is benchmark:
                names[domain.entry.name].add(name)
    return names


def _methods_without_records(results: Results) -> Iterator[Difference]:
    checkable = {method for methods in checkable_methods().values() for method in methods}
    for name in sorted(checkable & results.planned.keys() - {r.name for r in results.results}):
        message = f"{name}: planned, but every run is missing"
        yield Difference(message=message, status="missing", label=name)
