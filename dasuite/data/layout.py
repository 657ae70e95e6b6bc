"""Which columns of two tables correspond: by their headings, or else by their places."""

from collections.abc import Sequence

from dasuite.data.cells import Column
from dasuite.data.contents import Table
from dasuite.data.headings import are_words


def matches_by_heading(headings: Sequence[str], table: Table) -> bool:
    """Numbers as headings, as pandas gives them, say nothing if they were counted afresh from 0."""
    if are_words(headings) and table.is_headed:
        return True
    own = [heading for heading in table.headings if heading]
    return set(own) <= set(headings) and own != [str(number) for number in range(len(own))]


def by_place(
    columns: Sequence[Column], count: int, features: Sequence[int], labels: Sequence[int]
) -> dict[int, Column]:
    """Match `columns` to the `count` places of a table that has its features and labels as given.

    They may lack the labels, or the columns that are left out, or both. The result is empty if
    their number fits none of those layouts, or if their values do not tell two layouts apart.
    """
    used, unused = {*features, *labels}, set(range(count)) - {*features, *labels}
    layouts = [
        dict(zip(sorted(places), columns, strict=True))
        for places in {frozenset(x) for x in (range(count), {*features, *unused}, used, features)}
        if len(places) == len(columns)
    ]

    def is_likely(layout: dict[int, Column]) -> bool:
        """Identifiers are text or whole numbers, and labels also repeat."""
        return all(column.is_discrete for at, column in layout.items() if at in unused) and all(
            column.is_discrete and column.repeats for at, column in layout.items() if at in labels
        )

    likely = list(filter(is_likely, layouts)) if len(layouts) > 1 else layouts
    return likely[0] if len(likely) == 1 else {}
