"""Which columns of a table are those of another, or of a model: by heading, or else by position."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from dasuite.data.inputs import Input
from dasuite.data.tables.columns import Column
from dasuite.data.tables.headings import are_headings, is_id_heading, match
from dasuite.data.tables.label import headed_as_labels, is_class_like
from dasuite.data.tables.questions import Question, ask, wrong_width
from dasuite.data.tables.schema import Schema
from dasuite.errors import InputError, some


def goes_by_heading(headings: Sequence[str], columns: Sequence[Column]) -> bool:
    own = [column.heading for column in columns]
    return are_headings(own) and (are_headings(headings) or set(own) <= set(headings))


def by_heading(headings: Sequence[str], columns: Sequence[Column]) -> dict[int, Column]:
    """The column for each place in `headings` that has one."""
    pairs = match(headings, [column.heading for column in columns])
    return {place: columns[own] for place, own in sorted(pairs.items())}


def by_position(
    columns: Sequence[Column], count: int, features: Collection[int], labels: Collection[int]
) -> dict[int, Column]:
    """The column for each of `count` places, among which the features and labels are as given.

    The columns may lack the labels, or those that are left out, or both. The result is empty if
    their number fits none of those layouts, or if their values do not tell two layouts apart.
    """
    headed = list(filter(is_class_like, headed_as_labels(columns)))
    columns = [x for x in columns if x not in headed and not is_id_heading(x.heading)]
    every = frozenset(range(count))
    layouts = [
        dict(zip(sorted(places), columns, strict=True))
        for places in {every, every - {*labels}, *map(frozenset, ([*features, *labels], features))}
        if len(places) == len(columns)
    ]
    if len(layouts) > 1:  # Labels and ids are text or whole numbers.
        others = every - {*features}
        layouts = [x for x in layouts if all(x[at].is_discrete for at in others & x.keys())]
    return layouts[0] if len(layouts) == 1 else {}


def repeated_headings(columns: Sequence[Column], matched: Collection[Column]) -> Iterator[Question]:
    """Rule 4: only their order tells equal headings apart, so it must be the same throughout."""
    places = [column.place for column in matched]
    if places == sorted(places):
        return
    counts = Counter(column.heading for column in columns)
    for column in matched:
        if column.heading and counts[column.heading] > 1:
            doubt = f"{column.file}: {column.title} heads two columns, and the order has changed"
            yield Question("heading", doubt, edit="give each column a heading of its own")


def columns_for(schema: Schema, given: Input) -> tuple[list[Column], Column | None]:
    """A new table's columns for the features of a model, and its id. The others are ignored."""
    named = {word: given.column(word) for word in given.options.columns}
    free = [column for column in given.columns if column not in named.values()]
    if schema.headings and goes_by_heading(schema.headings, free):
        found = by_heading([*schema.headings, schema.id_heading or "id"], free)
        id = found.pop(schema.features, None)
        if lacking := [x for at, x in enumerate(schema.headings) if at not in found]:
            raise InputError(f"{given.name} lacks the column(s) {some(lacking)}; add them")
        features = list(found.values())
        ask(repeated_headings(free, [features[at] for at in np.argsort(schema.places)]))
    else:
        places, count = schema.places or range(schema.width), schema.count or schema.width
        # New rows may end in labels although the model's target had none.
        label = count if schema.label_place is None else schema.label_place
        found = by_position(free, max(count, label + 1), places, [label])
        if not found or (label in found and not found[label].is_discrete):
            raise wrong_width(given.name, len(free), schema.features)
        features = [found[at] for at in places]
        id = None if schema.id_place is None else found.get(schema.id_place)
    headed = (x for x in free if is_id_heading(x.heading) and x not in features)
    return features, named.get(given.options.id or "") or id or next(headed, None)
