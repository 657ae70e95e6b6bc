"""Which tables `sweep` and `report` print."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from dasuite.errors import InputError
from dasuite.experiment.records import Record
from dasuite.report.consensus_table import consensus_tables
from dasuite.report.intervals import intervals_table
from dasuite.report.iteration_table import iteration_tables
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table
from dasuite.report.result_tables import results_table, runtime_table, series_table, summary_table
from dasuite.report.sections import Section, make_sections, make_suites
from dasuite.report.series import make_series
from dasuite.report.settings_tables import chosen_settings_tables, given_settings_table

SWEEP_KINDS = ("settings", "results", "summary")
REPORT_KINDS = (*SWEEP_KINDS, "ranks")
MAX_TRACED_METHODS = 2  # A sweep of more prints their iterations only on request.


def sweep_tables(records: list[Record], options: TableOptions) -> Iterator[Table]:
    is_small = len({record.name for record in records}) <= MAX_TRACED_METHODS
    defaults = ("iterations", *SWEEP_KINDS) if is_small else SWEEP_KINDS
    yield from _titled(list(_tables(records, defaults, options)), options)


def report_tables(records: list[Record], options: TableOptions) -> Iterator[Table]:
    yield from _titled(list(_tables(records, REPORT_KINDS, options)), options)


def _titled(tables: list[Table], options: TableOptions) -> Iterator[Table]:
    """The tables with the user's caption and label."""
    if not tables:
        raise InputError(
            f"these results hold nothing for --table {' or '.join(options.kinds)}; leave it out "
            "to see what they hold"
        )
    for table in tables:
        name = table.name
        if options.label:
            name = f"{options.label}-{name}" if len(tables) > 1 else options.label
        caption = " ".join(filter(None, [options.caption, table.caption]))
        yield replace(table, name=name, caption=caption, caption_latex=options.caption_latex or "")


def _tables(
    records: list[Record], defaults: Collection[str], options: TableOptions
) -> Iterator[Table]:
    """The tables that were asked for, or else the default ones.

    A series has one table in place of the default ones of its sections.
    """
    sections = make_sections(records, options.order)
    series, singles = make_series(sections)
    asked = set(options.kinds)
    if options.iterations:
        asked.add("iterations")
    if options.baseline:
        from dasuite.report.statistics import check_baseline

        check_baseline(sections, options.baseline)
        if not options.kinds:
            asked.add("ranks")
    _check_stored(records, asked)
    kinds = asked if options.kinds else asked | set(defaults)
    for section in sections:
        is_single = any(section is each for each in singles)
        yield from _section_tables(section, kinds if is_single else asked, options)
    if "results" in kinds:
        yield from consensus_tables(records, options)
    if "summary" in kinds:
        yield from (series_table(each, options) for each in series)
        suites = (each for each in make_suites(singles) if each.has_several or options.kinds)
        yield from (summary_table(suite, options) for suite in suites)
    for suite in make_suites(sections if asked & {"settings", "ranks", "runtime"} else singles):
        if "settings" in asked:
            yield from filter(None, [given_settings_table(suite, options.metric)])
        if "ranks" in kinds:
            from dasuite.report.statistics import ranks_table

            yield from filter(None, [ranks_table(suite, options)])
        if "runtime" in kinds:
            yield runtime_table(suite, options)


def _section_tables(
    section: Section, kinds: Collection[str], options: TableOptions
) -> Iterator[Table]:
    if "iterations" in kinds:
        yield from iteration_tables(section, options)
    if "settings" in kinds:
        yield from chosen_settings_tables(section)
    if "results" in kinds:
        yield results_table(section, options)
        yield from filter(None, [intervals_table(section, options)])
    if "classes" in kinds:
        from dasuite.report.class_table import class_table

        yield from filter(None, [class_table(section, options)])
    if "distances" in kinds:
        from dasuite.report.distance_tables import distance_tables

        yield from distance_tables(section, options)


def _check_stored(records: list[Record], kinds: Collection[str]) -> None:
    """Refuse a table for which nothing was stored, and say which command stores it."""
    if "classes" in kinds and not any(record.packed_confusion for record in records):
        if all(record.accuracy is None for record in records):
            raise InputError("--table classes needs a finished run on a target that has labels")
        raise InputError(
            "--table classes needs each class's counts, which the version that stored these "
            "results did not keep; run the same `dasuite sweep` command again"
        )
    if "distances" in kinds and not any(record.before for record in records):
        raise InputError(
            "--table distances needs distances that these results do not hold; run the same "
            "`dasuite sweep` command again with --embeddings"
        )
