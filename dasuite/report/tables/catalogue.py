"""Which tables `sweep` and `report` print, and in what order."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from dasuite.errors import InputError
from dasuite.experiment.records import Record
from dasuite.report.grid import apart_from, by_benchmark, by_task, by_value
from dasuite.report.options import ReportOptions
from dasuite.report.table import Table
from dasuite.report.tables.candidates import candidate_tables
from dasuite.report.tables.classes import class_tables
from dasuite.report.tables.distances import distance_tables
from dasuite.report.tables.iterations import iteration_tables
from dasuite.report.tables.ranks import check_baseline, ranks_tables
from dasuite.report.tables.results import results_tables, runtime_tables, summary_table
from dasuite.report.tables.settings import chosen_settings_tables, given_settings_tables
from dasuite.report.wording import joined

OF_A_BENCHMARK = {
    "iterations": iteration_tables,
    "settings": chosen_settings_tables,
    "results": results_tables,
    "classes": class_tables,
    "distances": distance_tables,
}


def make_tables(
    records: list[Record], options: ReportOptions, defaults: Collection[str]
) -> list[Table]:
    """The tables that the options ask for, or else the `defaults`, with the user's caption."""
    if "classes" in options.table and not any(record.packed_confusion for record in records):
        raise InputError(
            "--table classes needs a finished run on a target that has labels; if an early version "
            "stored these results, run the same `dasuite sweep` command again"
        )
    if "distances" in options.table and not any(record.before for record in records):
        raise InputError(
            "--table distances needs distances that these results do not hold; run the same "
            "`dasuite sweep` command again with --embeddings"
        )
    tables = list(_tables(records, options, defaults))
    if not tables:
        raise InputError(
            f"these results hold nothing for --table {' or '.join(options.table)}; leave it out "
            "to see what they hold"
        )
    return [
        replace(
            table,
            name=joined(options.label, table.name, separator="-")
            if len(tables) > 1
            else options.label or table.name,
            caption=f"{options.caption} {table.caption}".lstrip(),
        )
        for table in tables
    ]


def _tables(
    records: list[Record], options: ReportOptions, defaults: Collection[str]
) -> Iterator[Table]:
    """A list of an option's values has one table, in place of the default ones of each value."""
    grids = by_task(records, options)
    lists = by_value(grids)
    singles = apart_from(lists, grids)
    asked = set(options.table)
    if options.iterations:
        asked.add("iterations")
    if options.baseline:
        check_baseline(grids, options.baseline)
        if not options.table:
            asked.add("ranks")
    kinds = asked if options.table else {*asked, *defaults}

    for grid in grids:
        for kind, tables_of in OF_A_BENCHMARK.items():
            if kind in (kinds if grid in singles else asked):
                yield from tables_of(grid)
    if "results" in kinds:
        yield from candidate_tables(records, options)
    if "summary" in kinds:
        wide = [grid for grid in by_benchmark(singles) if grid.spans_benchmarks or options.table]
        yield from map(summary_table, lists + wide)
    for grid in by_benchmark(grids if asked & {"settings", "ranks", "runtime"} else singles):
        if "settings" in asked:
            yield from given_settings_tables(grid)
        if "ranks" in kinds:
            yield from ranks_tables(grid)
        if "runtime" in kinds:
            yield from runtime_tables(grid)
