"""The order in which tables and figures show classes."""

import re
from collections.abc import Iterable

from dasuite.data.labels import UNKNOWN
from dasuite.experiment.records import Record
from dasuite.report.wording import built_in_benchmark


def in_reading_order(names: Iterable[str], record: Record) -> list[str]:
    """As the record's benchmark lists them, or else by name with 2 before 10.

    An open set's `unknown` is last.
    """
    benchmark = built_in_benchmark(record)
    declared = list(benchmark.classes.values()) if benchmark else []

    def place(name: str) -> tuple[bool, int, list[str | int]]:
        parts = re.split("([0-9]+)", name.casefold())
        return (
            record.protocol.open_set and name == UNKNOWN,
            declared.index(name) if name in declared else len(declared),
            [int(part) if number % 2 else part for number, part in enumerate(parts)],
        )

    return sorted(names, key=place)
