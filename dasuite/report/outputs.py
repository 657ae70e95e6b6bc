"""The ways into this package: the output of `report`, of a sweep and of a run."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from typing import TYPE_CHECKING, Any

import msgspec

from dasuite.experiment.records import Record, Results, document, notes_of
from dasuite.report.formats.data import as_data
from dasuite.report.formats.html import as_html, as_page
from dasuite.report.formats.text import as_markdown, as_text
from dasuite.report.grid import by_task
from dasuite.report.options import ReportOptions
from dasuite.report.reading import narrowed, read_results
from dasuite.report.table import Table
from dasuite.report.tables.catalogue import make_tables
from dasuite.report.tables.run import run_tables

if TYPE_CHECKING:
    from dasuite.experiment.diagnostics import Diagnostics
    from dasuite.experiment.trials import Trials

SWEEP_TABLES = ("settings", "results", "summary")
MAX_TRACED_METHODS = 2  # A sweep of more prints their iterations only on request.

log = logging.getLogger(__name__)


class Report(str):
    """What a command prints. It is a string, and a notebook shows its tables as HTML."""

    html: str | None = None

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        return self.html


def report(results: object, **keywords: Any) -> Report:
    """Make tables, and draw any figure, as `dasuite report` does.

    Args:
        results: A sweep's records, a run's result, or the path or paths of stored results.
        **keywords: The command's options, with `_` for `-`, as in `format="latex", decimals=1`.
            A repeatable one may be a list.
    """
    options = ReportOptions.of_keywords(keywords)
    everything = read_results(results)
    shown = narrowed(everything, options)
    for note in notes_of(shown.results):
        log.info("%s", note)
    if options.plot:
        from dasuite.report.figures.catalogue import save_figure

        save_figure(shown.results, everything.results, options)
    tables_of = partial(make_tables, defaults=(*SWEEP_TABLES, "ranks"))
    return _formatted(shown, everything.results, options, tables_of)


def sweep_text(records: list[Record], options: ReportOptions) -> Report:
    is_small = len({record.name for record in records}) <= MAX_TRACED_METHODS
    defaults = ("iterations", *SWEEP_TABLES) if is_small else SWEEP_TABLES
    return _formatted(document(records), records, options, partial(make_tables, defaults=defaults))


def run_text(trials: "Trials", diagnostics: "Diagnostics", options: ReportOptions) -> Report:
    records = _to_draw(trials, options) if options.format == "html" else trials.records
    results = document(records, trials.baseline)
    results.diagnostics = msgspec.to_builtins(diagnostics)

    def tables(records: list[Record], options: ReportOptions) -> list[Table]:
        return run_tables(by_task(records, options)[0], trials.baseline, diagnostics)

    return _formatted(results, records, options, tables)


def draw_run(trials: "Trials", options: ReportOptions) -> None:
    """Draw the run's figure, if the options ask for one."""
    if options.plot:
        from dasuite.report.figures.catalogue import save_figure

        records = _to_draw(trials, options)
        save_figure(records, records, options)


def _to_draw(trials: "Trials", options: ReportOptions) -> list[Record]:
    from dasuite.report.figures.embedding import with_views

    return with_views(trials) if "embedding" in options.figures else trials.records


def _formatted(
    results: Results,
    everything: list[Record],
    options: ReportOptions,
    tables_of: Callable[[list[Record], ReportOptions], Sequence[Table]],
) -> Report:
    """`everything` is the records before any were left out, by which methods get their colours."""
    records = results.results
    match options.format:
        case "bibtex":
            from dasuite.report.formats.bibtex import as_bibtex

            return Report(as_bibtex(records + results.baseline))
        case "csv" | "json":
            if options.baseline and not options.table:
                options = replace(options, table=["ranks"])
            tables = tables_of(records, options) if options.table else []
            return Report(as_data(results, tables, options))
        case "latex":
            from dasuite.report.formats.latex import as_latex, with_sources

            if options.caption_latex:
                options = replace(options, caption="")
            return Report(as_latex(tables_of(with_sources(records), options), options))
        case "markdown":
            return Report("\n\n".join(map(as_markdown, tables_of(records, options))))
        case "html":
            from dasuite.report.figures.catalogue import page_figures

            tables = tables_of(records, options)
            page = Report(as_page(tables, page_figures(records, everything, options)))
            # In a frame, the page's styles do not reach the rest of a notebook.
            page.html = (
                f'<iframe sandbox srcdoc="{escape(page)}" width="100%" height="600"></iframe>'
            )
            return page
    return displayed(tables_of(records, options))


def displayed(tables: Sequence[Table]) -> Report:
    text = Report("\n\n".join(map(as_text, tables)))
    text.html = "\n".join(map(as_html, tables))
    return text
