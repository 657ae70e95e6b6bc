"""Checking results against the published figures."""

from collections.abc import Iterator

from dasuite.data.benchmarks import DEFAULT, Benchmark
from dasuite.errors import InputError
from dasuite.experiment.results.records import Record, Results, TaskName, group
from dasuite.report.compare import Comparison, Difference
from dasuite.report.naming import member_of
from dasuite.report.published import Quote, checkable_methods, paper_settings, quote_for
from dasuite.report.summary import Row, Score, summarise


def against_published(results: Results, tolerance: float | None) -> Comparison:
    """A method is expected on the tasks planned for it, or on all of them if there is no plan."""
    comparison, unchecked, checked = Comparison(), [], set()
    for section in summarise(results.results):
        for row in section.rows:
            quotes = {task: quote_for(records[0]) for task, records in row.by_task.items()}
            found = {task: q for task, q in quotes.items() if q and q.row.tolerance is not None}
            if not found:
                unchecked.append((row.records[0].name, section.benchmark))
                continue
            checked.add((row.records[0].name, section.benchmark))
            for task, quote in found.items():
                _compare(comparison, row, quote, _outcome(row, task), tolerance)
            for quote in _lost(row, list(found.values()), results):
                _compare(comparison, row, quote, None, tolerance)
            comparison.notes += _other_parameters(row, next(iter(found.values())))
    comparison.differences += _lost_methods(results)
    if not comparison.compared:
        raise InputError(
            "there is nothing to compare: no run has the data, protocol and settings of a "
            "published row that can be checked; sweep all12 or leaderboard on the real data"
        )
    if unchecked:
        several = len({record.benchmark for record in results.results}) > 1
        names = {
            name + f" on {benchmark}" * bool(several and benchmark) + " (in part)" * in_part
            for name, benchmark in unchecked
            for in_part in [(name, benchmark) in checked]
        }
        comparison.notes.append(
            "not checked, having no published row with the same data, protocol and settings: "
            + ", ".join(sorted(names))
        )
    return comparison


def _outcome(row: Row, task: TaskName) -> Record | float | None:
    """The mean over the trials, or else the run that is the reason why there is none."""
    if isinstance(score := row.score(task), Score):
        return score.mean
    return next((record for record in row.by_task[task] if record.accuracy is None), None)


def _compare(
    comparison: Comparison,
    row: Row,
    quote: Quote,
    found: Record | float | None,
    tolerance: float | None,
) -> None:
    benchmark = quote.benchmark
    source, target = benchmark.pairs[quote.place]
    cell = Difference(
        message="",
        status="different",
        label=row.title,
        benchmark=benchmark.name,
        task=str(TaskName((source.name,), target.name)),
        expected=quote.value,
        tolerance=quote.row.tolerance if tolerance is None else tolerance,
    )
    where = f"{benchmark.name} " * (benchmark.name != DEFAULT) + benchmark.tasks[quote.place]
    splits = " on the official splits" * (quote.row.splits == "official")
    comparison.add(f"{row.title} {where}{splits}", cell, found, f"quoted from {quote.row.table}")


def _lost(row: Row, found: list[Quote], results: Results) -> Iterator[Quote]:
    """The published cells that were planned for the row, and of which no record is left."""
    name, first = row.records[0].name, found[0]
    absent = set(range(len(first.row.cells))) - {quote.place for quote in found}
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
            if (member := member_of(record, name)) and member.benchmark is benchmark:
                names[member.entry.name].add(name)
    return names


def _lost_methods(results: Results) -> Iterator[Difference]:
    checkable = {method for methods in checkable_methods().values() for method in methods}
    for name in sorted(checkable & results.planned.keys() - {r.name for r in results.results}):
        message = f"{name}: planned, but every run is missing"
        yield Difference(message=message, status="missing", label=name)


def _other_parameters(row: Row, quote: Quote) -> Iterator[str]:
    record = row.records[0]
    theirs = paper_settings(quote.benchmark, record.method, record.protocol.splits)
    if odd := record.params.keys() ^ theirs.keys():
        yield (
            f"the settings of {record.name} differ from this version's, as only one has "
            f"{', '.join(sorted(odd))}"
        )
