"""Finding, in a table, the features that another domain or a saved model has."""

from collections.abc import Collection

import numpy as np

from dasuite.data import headings
from dasuite.data.columns import Columns
from dasuite.data.contents import Column, Input, Table
from dasuite.data.headings import are_words, match, says, words
from dasuite.data.labels import identity
from dasuite.data.roles import identifiers, label_column
from dasuite.data.roles.tables import NAMED_ID, Roles, as_named, decide
from dasuite.errors import InputError, some

LACKING = "not in the source"


class HeadingsDifferError(InputError):
    """Two tables do not have the same features."""


def follow(
    given: Input, table: Table, model: Columns, classes: Collection[object] | None = None
) -> Roles:
    """Roles that give the `model`'s features, in its order.

    With the source's `classes`, every other column needs a role. Without, they are ignored.
    """
    if not ((table.is_headed and are_words(model.headings)) or _numbered_alike(table, model)):
        return _by_place(given, table, model)
    roles = _by_heading(given, table, model)
    if classes is None:
        for column in roles.features[model.features :]:
            roles.leave_out(column, identifiers.by_heading(column, headed=True) or LACKING)
    else:
        _settle_spare(roles, model, classes)
    return roles


def _settle_spare(roles: Roles, model: Columns, classes: Collection[object]) -> None:
    """Give a role to each column that was left over by heading. Only numbers could be features."""
    given, spare = roles.given, roles.features[model.features :]
    if roles.seeks_labels:
        outcomes = [each for each in spare if says(headings.OUTCOME, each.heading)]
        likely = [each for each in outcomes if _holds_classes(each, classes)]
        # A heading such as target_name may as well name the rows of the target.
        plain = [x for x in spare if " " not in words(x.heading) or _holds_classes(x, classes)]
        found = label_column.by_heading(given, plain) or label_column.one_hot(spare)
        roles.take_labels(found or likely * (len(likely) == 1))
    known = set(match(model.left_out, roles.table.headings))
    for column in roles.features[model.features :]:
        reason = "empty" if column.is_empty else identifiers.by_heading(column, headed=True)
        reason = reason or (identifiers.by_text if column.is_text else identifiers.by_numbers)(
            column
        )
        if not reason and column.place in known:
            reason = "as in the source"
        if not reason and says(headings.LABEL, column.heading):
            reason = "labels"
        if not reason and _holds_classes(column, classes):
            if roles.seeks_labels:
                raise label_column.ambiguous(given, [column], ", or leave it out with --drop")
            reason = "labels" if given.names.unlabelled else ""
        roles.leave_out(column, reason or LACKING * column.is_text)
    if extra := [column.heading for column in roles.features[model.features :]]:
        raise HeadingsDifferError(
            f"{given.name} has the column(s) {some(extra)}, which the source lacks; give both "
            "tables the same headings, or leave columns out with --drop"
        )


def _holds_classes(column: Column, classes: Collection[object]) -> bool:
    if not column.is_discrete:
        return False
    return 2 * sum(identity(cell) in classes for cell in column.sample) > len(column.sample)


def refuse_labels_as_feature(roles: Roles, source: Roles, classes: Collection[object]) -> None:
    """With no headings, a table that lacks a feature is as wide as one that lacks the labels."""
    if roles.table.is_headed or not roles.seeks_labels or len(roles.table.lines) < 10:
        return
    for end in (0, -1):
        column = roles.features[end]
        if not source.features[end].is_discrete and _holds_classes(column, classes):
            raise label_column.ambiguous(roles.given, [column])


def _by_heading(given: Input, table: Table, model: Columns) -> Roles:
    """The columns that the model lacks come last among the features."""
    roles = as_named(given, table)
    free = roles.features
    wanted = [*model.headings, model.label_heading, model.id_heading]
    *places, label, id = match(wanted, [column.heading for column in free])
    taken = set(places)
    spare = [column for place, column in enumerate(free) if place not in taken]
    if None in places:
        missing = [
            each for each, place in zip(model.headings, places, strict=True) if place is None
        ]
        others = [each.heading for each in spare if each.heading not in (*wanted, *model.left_out)]
        instead = f" and has {some(others)} instead" if others else ""
        raise HeadingsDifferError(
            f"{given.name} lacks the column(s) {some(missing)}{instead}; give both tables the same "
            "headings, or leave columns out with --drop"
        )
    roles.features = [free[place] for place in places if place is not None] + spare
    if model.label_heading and label is not None:
        roles.take_labels([free[label]])
    if model.id_heading and id is not None:
        roles.leave_out(free[id], NAMED_ID)
    return roles


def _numbered_alike(table: Table, model: Columns) -> bool:
    """Numbers as headings, as pandas gives them. Counted afresh from 0, they say nothing."""
    if not model.headings or None in match(model.headings, table.headings):
        return False
    numbers = [heading for heading in table.headings if heading]
    return len(table.columns) == model.count or numbers != list(map(str, range(len(numbers))))


def _by_place(given: Input, table: Table, model: Columns) -> Roles:
    roles = as_named(given, table)
    if (len(roles.features) == model.features and not table.is_headed) or _as_model(roles, model):
        return roles
    guessed, roles = roles.seeks_labels, decide(given, table, width=model.features)
    if guessed and roles.labels and roles.features and model.label_place is not None:
        column = roles.labels[0]
        at_other_end = (column.place < roles.features[0].place) != (
            model.label_place < model.places[0]
        )
        if at_other_end and not label_column.is_named_as_one(column):
            raise label_column.ambiguous(given, [column], ", or leave it out with --drop")
    return roles


def _as_model(roles: Roles, model: Columns) -> bool:
    """Give each column the role of the model's in that place, if the table looks laid out alike."""
    table = roles.table
    columns: list[Column | None] = list(table.columns)
    if model.label_place is not None and len(columns) == model.count - 1:
        columns.insert(model.label_place, None)
    if len(columns) != model.count or label_column.headed_as_labels(table.columns):
        return False
    free = set(roles.features)
    features = [column for place in model.places if (column := columns[place]) and column in free]
    label = None if model.label_place is None else columns[model.label_place]
    if len(features) != model.features or _identifies_rows(features[0]):
        return False
    own_id = None if model.id_place is None else columns[model.id_place]
    if (
        own_id
        and None in columns
        and not (own_id.is_text or (own_id.is_whole and not own_id.repeats))
    ):
        return False  # it is as likely to lack the id as the labels
    if label and label in free:
        if not label.is_discrete or identifiers.by_heading(label, False) or _identifies_rows(label):
            return False
        roles.take_labels([label])
    for column in sorted(set(roles.features) - set(features), key=lambda column: column.place):
        roles.leave_out(column, NAMED_ID if column is own_id else "as in the source")
    roles.features = features
    return True


def _identifies_rows(column: Column) -> bool:
    if len(column.cells) < identifiers.FEWEST_ROWS:
        return False
    return not column.repeats if column.is_text else bool((np.diff(column.numbers) == 1).all())
