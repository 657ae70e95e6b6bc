"""The role of each of a table's columns, on its own evidence."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dasuite.arrays import AnyArray, Indices
from dasuite.data import headings
from dasuite.data.contents import Column, Input, Table
from dasuite.data.headings import in_series, match, says
from dasuite.data.labels import encode
from dasuite.data.roles import identifiers, label_column
from dasuite.errors import InputError

NARROW = 64  # in a wider table, columns that are only numbered are judged at its ends alone
END_COLUMNS = 3
NAMED_ID = "the id"


@dataclass
class Roles:
    """Every column starts as a feature."""

    given: Input
    table: Table
    features: list[Column]
    labels: list[Column] = field(default_factory=list)  # several if they are one-hot
    left_out: dict[Column, str] = field(default_factory=dict)  # with the reason

    @property
    def seeks_labels(self) -> bool:
        return not (self.labels or self.given.names.unlabelled or self.given.labels is not None)

    def leave_out(self, column: Column, reason: str) -> None:
        if reason:
            self.features.remove(column)
            self.left_out[column] = reason

    @property
    def id(self) -> Column | None:
        """The one that was named; or else one with a heading; or else one that never repeats."""
        reasons = (NAMED_ID, identifiers.ROW, identifiers.GROUP)

        def rank(column: Column) -> tuple[bool, bool, int]:
            reason = reasons.index(self.left_out[column])
            return reason > 0, says(headings.UNNAMED, column.heading), reason

        found = [
            column
            for column, reason in self.left_out.items()
            if reason in reasons
            and (reason != identifiers.GROUP or says(headings.IDENTIFIER, column.heading))
        ]
        return min(found, key=rank, default=None)

    def take_labels(self, columns: Sequence[Column]) -> None:
        wanted = self.seeks_labels
        for column in columns:
            if column in self.left_out:
                del self.left_out[column]
            else:
                self.features.remove(column)
        if wanted:
            self.labels = list(columns)
        else:
            self.left_out |= dict.fromkeys(columns, "labels")


def as_named(given: Input, table: Table) -> Roles:
    """The roles that the user gave."""
    roles, names = Roles(given, table, list(table.columns)), given.names
    if names.labels and not names.unlabelled:
        if not (column := table.find(names.labels)):
            raise table.lacks(given.name, names.labels)
        roles.take_labels([column])
    for word in names.set_aside:
        if (column := table.find(word)) and column in roles.features:
            roles.leave_out(column, NAMED_ID if word == names.id else "as asked")
    return roles


def decide(
    given: Input, table: Table, target: Table | None = None, width: int | None = None
) -> Roles:
    """`width` is how many features another domain has, if this one's should be as many."""
    roles = as_named(given, table)
    _take_headed_labels(roles)
    for column in list(roles.features):
        roles.leave_out(column, "empty" if column.is_empty else _by_heading_or_text(roles, column))
    for column in _judged(roles) if len(roles.features) != width else []:
        if not column.is_text and not given.names.keeps_numbers:
            roles.leave_out(column, identifiers.by_numbers(column))
    numeric = sum(not column.is_text for column in roles.features)
    spare = width is None or numeric < len(roles.features) or numeric != width
    one_over = given.names.unlabelled and width == len(roles.features) - 1
    if (roles.seeks_labels and spare) or one_over:
        roles.take_labels(_guess_labels(roles, target))
    if sum(not column.is_text for column in roles.features) == width:
        for column in [column for column in roles.features if column.is_text]:
            roles.leave_out(column, "not in the source")
    return roles


def _take_headed_labels(roles: Roles) -> None:
    """If the labels are elsewhere, a column headed as one is still no feature."""
    if roles.labels or roles.given.labels is not None:
        for column in list(roles.features):
            if says(headings.LABEL, column.heading) and "label" in column.heading.lower():
                roles.leave_out(column, "other labels")
    elif roles.seeks_labels:
        roles.take_labels(label_column.by_heading(roles.given, roles.features))
    else:
        roles.take_labels(label_column.headed_as_labels(roles.features))


def _by_heading_or_text(roles: Roles, column: Column) -> str:
    if column.is_text:
        if says(headings.OUTCOME, column.heading) and roles.seeks_labels:
            return ""
    elif roles.given.names.keeps_numbers or says(headings.OUTCOME, column.heading):
        return ""
    reason = identifiers.by_heading(column, roles.table.is_headed)
    return reason or (identifiers.by_text(column) if column.is_text else "")


def _judged(roles: Roles) -> list[Column]:
    features = roles.features
    if len(features) <= NARROW:
        return list(features)
    series = in_series([column.heading for column in features])
    ends = [*features[:END_COLUMNS], *features[-END_COLUMNS:]]
    pairs = zip(features, series, strict=True)
    return [each for each, numbered in pairs if not numbered or each.is_written or each in ends]


def _guess_labels(roles: Roles, target: Table | None) -> list[Column]:
    table, columns, absent = roles.table, list(roles.features), set()
    last = table.columns[-1]
    if roles.left_out.get(last) == identifiers.GROUP and roles.given.side == "source":
        columns.append(last)  # subjects may be the classes
    if target and target.is_headed and table.is_headed:
        places = match([column.heading for column in columns], target.headings)
        absent = {
            column
            for column, place in zip(columns, places, strict=True)
            if place is None or target.columns[place].is_empty
        }
    return label_column.by_values(
        roles.given, columns, table.is_headed, absent if len(absent) == 1 else ()
    )


def screen(roles: Roles, labels: AnyArray) -> None:
    """Leave out of a source what its labels show to be no feature."""
    classes: Indices = encode([labels], None).sources[0]
    for column in _judged(roles) if classes.min() >= 0 else []:
        if column.is_text and len(column.counts) == 1:
            roles.leave_out(column, "always the same")
        elif not identifiers.follows_label(column, classes):
            if column.is_text or not roles.given.names.keeps_numbers:
                roles.leave_out(column, identifiers.by_labels(column, classes))
        elif says(headings.MENTIONS_LABEL, column.heading) or _shares_stem(column, roles.labels):
            roles.leave_out(column, "repeats the label")
        elif len(column.counts) == classes.max() + 1:
            raise InputError(
                f"{roles.given.name}: {column.title} has one value for each class, so it gives the "
                f"label away; leave it out with {column.drop_option}"
            )


def _shares_stem(column: Column, labels: Sequence[Column]) -> bool:
    """As species, species_id and species_setosa do."""
    stem = headings.words(labels[0].heading).split()[:1] if labels else []
    return bool(stem) and headings.words(column.heading).split()[:1] == stem
