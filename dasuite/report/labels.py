"""Labels for which the user gave LaTeX source.

A label may appear in any cell, caption or note, and its text may also be an ordinary word there,
such as "A" or "Mean". So the labels are put between marks before LaTeX tables are made, and only
marked text is replaced by the source.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from dasuite.experiment.records import Record

MARK = "\0"


def latex_sources(records: Iterable[Record]) -> dict[str, str]:
    """The source of each label that has one, by the marked label."""
    return {_marked(record.name): record.latex for record in records if record.latex}


def with_marked_labels(records: list[Record]) -> list[Record]:
    sources = latex_sources(records)
    return [replace(r, label=_marked(r.name)) if _marked(r.name) in sources else r for r in records]


def unmarked(text: str) -> str:
    return text.replace(MARK, "")


def split_at_labels(text: str, sources: Mapping[str, str]) -> Iterator[tuple[str, str | None]]:
    """Each part of the text, with its source if it is a marked label."""
    for part in re.split(f"({MARK}[^{MARK}]*{MARK})", text):
        yield part, sources.get(part)


def _marked(label: str) -> str:
    return f"{MARK}{label}{MARK}"
