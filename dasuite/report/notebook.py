"""Results as Python shows them: short text at a prompt, tables in a notebook, and a data frame."""

from dataclasses import replace
from typing import TYPE_CHECKING

from dasuite.experiment.records import Record
from dasuite.report.formats.data import flat_records
from dasuite.report.grid import by_task
from dasuite.report.options import ReportOptions
from dasuite.report.outputs import Report, displayed, sweep_text
from dasuite.report.tables.run import result_table, run_header

if TYPE_CHECKING:
    from pandas import DataFrame


class SweepResults(list[Record]):
    """A record for each method, setting, task and trial. It prints as the sweep's tables."""

    def to_frame(self) -> "DataFrame":
        """A row for each record: the columns of `--format csv`, `seed`, and each `param_NAME`."""
        from pandas import DataFrame

        return DataFrame(
            fields
            | {"task": record.task, "seed": record.protocol.seed, "iterations": record.iterations}
            | {f"param_{name}": value for name, value in record.params.items()}
            for record, fields in zip(self, flat_records(self), strict=True)
        )

    def __repr__(self) -> str:
        return str(sweep_text(self, ReportOptions())) if self else "[]"

    def _repr_html_(self) -> str | None:
        return sweep_text(self, ReportOptions()).html if self else None


def result_text(records: list[Record]) -> str:
    """A few lines on one run: what ran, and its scores."""
    return str(_summary(records))


def result_html(records: list[Record]) -> str | None:
    return _summary(records).html


def _summary(records: list[Record]) -> Report:
    (grid,) = by_task(records, ReportOptions())
    table = replace(result_table(grid, baseline=[]), caption=run_header(grid))
    if grid.first.accuracy is None:
        table = replace(table, notes=["n/a: the target has no labels.", *table.notes])
    return displayed([table])
