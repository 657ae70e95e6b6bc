"""The role of each column in a task's tables. What the rules do not settle becomes a question.

The columns of the first source are judged, each with its partners in the other tables.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from dasuite.arrays import AnyArray
from dasuite.data.domain import AS_ASKED, NAMED_ID
from dasuite.data.inputs import Input
from dasuite.data.label_files import labels_apart
from dasuite.data.labels import clean_labels, encode
from dasuite.data.tables import cells, matching, rules
from dasuite.data.tables.columns import Column
from dasuite.data.tables.headings import is_label_heading
from dasuite.data.tables.label import (
    Choice,
    choose_label,
    headed_as_labels,
    is_class_like,
    labels_in,
    which_label,
)
from dasuite.data.tables.questions import Question, lacking_columns
from dasuite.data.tables.schema import Schema, category, unknown_categories
from dasuite.data.tables.thresholds import FEWEST_ROWS
from dasuite.errors import InputError

MOST_CATEGORIES = 1000
NOT_SHARED = "not in every table"
ID_REASONS = (NAMED_ID, rules.ID_HEADING, rules.RARE_TEXT, rules.SERIAL, rules.INDEX)  # best first
DOUBTS = {
    "leak": "has {}, so it gives the label away",
    "identifier": "tells the label, but may be a leak ({})",
    "sorted": "holds {}, so it may only count the rows or the time",
}


@dataclass(eq=False)
class Roles:
    """The roles in one table."""

    given: Input
    partners: dict[Column, Column] = field(default_factory=dict)  # of the first source's columns
    label_columns: list[Column] = field(default_factory=list)  # several if they are one-hot
    left_out: dict[Column, str] = field(default_factory=dict)  # with the reason
    features: list[Column] = field(default_factory=list)
    texts: set[Column] = field(default_factory=set)  # the features that are read as text
    id: Column | None = None
    labels: AnyArray | None = None

    @property
    def free(self) -> list[Column]:
        """The columns that are neither labels nor left out."""
        taken = {*self.label_columns, *self.left_out}
        return [column for column in self.given.columns if column not in taken]

    @property
    def spare(self) -> list[Column]:
        """The free columns that the first source lacks."""
        matched = set(self.partners.values())
        return [column for column in self.free if column not in matched]


@dataclass(frozen=True)
class Fit:
    tables: list[Roles]  # the sources', and then the target's if it has one
    label: Choice
    schema: Schema  # apart from where the columns are in each table
    questions: list[Question]

    def schema_of(self, own: Roles) -> Schema:
        label = own.label_columns[0] if len(own.label_columns) == 1 else None
        return replace(
            self.schema,
            marks=own.given.options.missing,
            decimal=own.given.options.decimal or "",
            count=len(own.given.columns),
            places=tuple(column.place for column in own.features),
            label_heading=label.heading if label else "",
            label_place=label.place if label else None,
            id_heading=own.id.heading if own.id else "",
            id_place=own.id.place if own.id else None,
        )


def fit_schema(inputs: Sequence[Input], width: int | None = None) -> Fit:
    """`width` is the number of features that a single table needs, to go with a matrix."""
    tables = source, *others = [Roles(given) for given in inputs]
    kept = _take_named(tables)
    _leave_out_plain_cases(source, [x for x in source.free if x not in kept])
    source.partners = {column: column for column in source.given.columns}
    questions = [question for own in others for question in _match_by_heading(source, own)]

    label = _find_label(tables, kept, width)
    source.label_columns = label.columns
    if label.candidates:
        questions.append(which_label(label.candidates, source.given.side))
    for own in others:
        if not own.partners:
            questions += _match_by_position(source, own)
        _follow_source(source, own)
    for own in tables:
        _read_ids_and_labels(own, kept)
    if others and label.columns and source.labels is None:
        empty = label.columns[0].question("label", "is empty, so the source has no labels")
        questions.append(empty._replace(edit="fill it in, or name another with --src-labels"))

    if len(source.free) != width:  # Otherwise the matrix needs every column.
        questions += _judge(tables, [x for x in source.free if x not in kept])
    questions += _keep_shared(tables)
    questions += _find_texts(tables, kept)
    schema = _encoding(tables)
    questions += _questions_on_cells(tables, schema)
    return Fit(tables, label, schema, questions)


def _take_named(tables: Sequence[Roles]) -> set[Column]:
    """Give their roles to the columns that the user names, and return those named as features."""
    source, kept = tables[0].given, set()
    in_source = {word for word in source.options.columns if source.find(word)}
    for own in tables:
        given, options = own.given, own.given.options
        if options.labels and not options.unlabelled:
            own.label_columns = [given.column(options.labels)]
        for word in options.columns:
            # A number may mean another column here, so the source's column speaks for its partner.
            column = None if given is not source and word in in_source else given.find(word)
            if column and (word in options.drop or word == options.id):
                if column not in own.label_columns:
                    own.left_out[column] = NAMED_ID if word == options.id else AS_ASKED
            elif column:
                kept.add(column)
                if word in options.text:
                    own.texts.add(column)
        if given.table.is_text:
            own.texts.update(given.columns)
    return kept.union(*(own.texts for own in tables))


def _leave_out_plain_cases(own: Roles, columns: Sequence[Column]) -> None:
    has_headings = any(column.heading for column in own.given.columns)
    for column in columns:
        if is_label_heading(column.heading) or _is_vouched_for(own, column):
            continue
        if reason := rules.why_no_feature(column, has_headings):
            own.left_out[column] = reason


def _is_vouched_for(own: Roles, column: Column) -> bool:
    """Whether the user has said, with `--id none`, that numbers are not identifiers."""
    return own.given.options.keeps_numbers and not column.is_text


def _match_by_heading(source: Roles, own: Roles) -> Iterator[Question]:
    columns, headings = source.given.columns, source.given.headings
    if matching.goes_by_heading(headings, own.given.columns):
        pairs = matching.by_heading(headings, own.given.columns)
        own.partners = {columns[place]: column for place, column in pairs.items()}
        yield from matching.repeated_headings(own.given.columns, pairs.values())


def _find_label(tables: Sequence[Roles], kept: set[Column], width: int | None) -> Choice:
    source, target = tables[0], tables[-1]
    named = [x for x, partner in target.partners.items() if partner in target.label_columns]
    if source.label_columns or source.given.labels is not None:
        return Choice(source.label_columns, AS_ASKED)
    if named:
        return Choice(named, AS_ASKED)
    columns = [x for x in source.free if x not in kept or not x.is_text]
    if source.given.options.unlabelled or len(columns) in (0, width):
        headed = list(filter(is_class_like, headed_as_labels(columns)))
        return Choice(headed[-1:], "headed as a label")
    return choose_label(columns, {} if target is source else target.partners, target.spare)


def _match_by_position(source: Roles, own: Roles) -> Iterator[Question]:
    columns, features = source.given.columns, source.free
    own.partners = {
        columns[place]: column
        for place, column in matching.by_position(
            [column for column in own.given.columns if column not in own.left_out],
            len(columns),
            [column.place for column in features],
            [column.place for column in source.label_columns],
        ).items()
    }
    # Without headings we cannot tell a table that lacks a feature from one that lacks the labels,
    # so we ask if classes have taken the place of measurements at either end.
    if not own.partners or not own.given.seeks_labels:
        return
    for column in features[:1] + features[-1:]:
        partner = own.partners[column]
        if not column.is_discrete and len(partner.values) >= FEWEST_ROWS and is_class_like(partner):
            yield which_label([partner], own.given.side)


def _follow_source(source: Roles, own: Roles) -> None:
    """Find the table's labels, and leave out the columns that the source lacks."""
    labels = [own.partners[x] for x in source.label_columns if x in own.partners]
    headed = headed_as_labels(own.spare)
    if own.given.seeks_labels:
        own.label_columns = labels or (headed if len(headed) == 1 else [])
    _leave_out_plain_cases(own, own.spare)
    own.left_out |= dict.fromkeys(own.spare, NOT_SHARED)
    for column, partner in list(own.partners.items()):
        if partner in own.label_columns and column not in source.label_columns:
            del own.partners[column]
        elif partner in labels and partner not in own.label_columns:
            own.left_out[partner] = "other labels"
        elif column not in source.label_columns:
            reason = own.left_out.get(partner) or source.left_out.get(column)
            if reason:
                source.left_out[column] = own.left_out[partner] = reason


def _read_ids_and_labels(own: Roles, kept: set[Column]) -> None:
    given = own.given
    serial = (x for x in own.free if x not in kept and not _is_vouched_for(own, x))
    reasons = dict.fromkeys(filter(rules.is_serial, serial), rules.SERIAL) | own.left_out
    ids = [column for column, reason in reasons.items() if reason in ID_REASONS]
    own.id = min(ids, key=lambda column: ID_REASONS.index(reasons[column]), default=None)
    if given.labels is not None:
        raw = labels_apart(given, given.row_ids(own.id), own.id.heading if own.id else "")
    elif own.label_columns and not given.options.unlabelled:
        raw = labels_in(own.label_columns)
    else:
        return
    own.labels = clean_labels(given.name, raw, exact=not given.from_file, marks=())
    if own.labels is not None and len(own.labels) != len(given.file_rows):
        raise InputError(
            f"{given.name}: there are {len(own.labels)} labels for {len(given.file_rows)} rows; "
            "give one label per row"
        )


def _in_each(tables: Sequence[Roles], column: Column) -> tuple[list[Column], Column | None]:
    """The column in each source that has it, and in the target."""
    sources = [own.partners[column] for own in tables[:-1] or tables if column in own.partners]
    return sources, tables[-1].partners.get(column) if len(tables) > 1 else None


def _leave_out(tables: Sequence[Roles], column: Column, reason: str) -> None:
    for own in tables:
        if column in own.partners:
            own.left_out[own.partners[column]] = reason


def _judge(tables: Sequence[Roles], columns: Sequence[Column]) -> Iterator[Question]:
    """Rules 2 to 4. A column that tells the label may be a leak, which only the user knows."""
    source = tables[0]
    classes = None if source.labels is None else encode([source.labels], None).sources[0]
    copies = set() if classes is None else rules.label_copies(columns, classes)
    for column in columns:
        sources, target = _in_each(tables, column)
        if reason := rules.why_uninformative(sources, target, len(columns)):
            _leave_out(tables, column, reason)
            continue
        # Where the column could not be a feature anyway, there is nothing to ask.
        asks = bool(target) or len(tables) == 1
        if rules.is_prose(column):
            if not asks:
                _leave_out(tables, column, "prose")
            continue
        if column in copies:
            kind, reason = "leak", "values that each belong to one class"
            asks &= not is_label_heading(column.heading)
        elif _is_vouched_for(source, column):
            continue
        elif reason := rules.why_like_an_id(column, target):
            kind = "identifier"
            asks &= classes is not None and rules.tells_label(column, classes)
        elif rules.is_sorted(column):
            kind, reason = "sorted", "sorted numbers"
        else:
            continue
        if asks:
            yield column.question(kind, DOUBTS[kind].format(reason), "drop", "keep")
        else:
            _leave_out(tables, column, reason)


def _keep_shared(tables: Sequence[Roles]) -> Iterator[Question]:
    """Make features of the columns that every table has, and ask about the others."""
    source, columns = tables[0], tables[0].free
    for own in tables[1:]:
        lacking = [column for column in columns if column not in own.partners]
        if not own.partners:
            ours, theirs = (f"{x.given.name} has {len(x.given.columns)}" for x in (source, own))
            doubt = f"{ours} columns and {theirs}, and no headings match them"
            yield Question(
                "unshared", doubt, edit="give both the same headings or the same columns"
            )
        elif lacking and not own.given.options.shared_columns:
            spare = [x.heading for x, reason in own.left_out.items() if reason == NOT_SHARED]
            yield lacking_columns(own.given.name, [column.name for column in lacking], spare)
        for column in lacking:
            _leave_out(tables, column, NOT_SHARED)
    for own in tables:
        own.features = [own.partners[column] for column in source.free]


def _find_texts(tables: Sequence[Roles], kept: set[Column]) -> Iterator[Question]:
    """Rule 4: prose is read as text if it is the only feature, or if any table names it so."""
    for in_each in zip(*(own.features for own in tables), strict=True):
        column = in_each[0]
        is_named = any(x in own.texts for own, x in zip(tables, in_each, strict=True))
        if not is_named and (column in kept or not rules.is_prose(column)):
            continue
        if not is_named and len(tables[0].features) > 1:
            yield column.question("prose", "holds prose, beside other features", "text", "drop")
        for own, partner in zip(tables, in_each, strict=True):
            own.texts.add(partner)


def _encoding(tables: Sequence[Roles]) -> Schema:
    """How the features become numbers."""
    features, categories, others, units = tables[0].features, [], [], []
    texts = tables[0].texts
    for column in features:
        sources, target = _in_each(tables, column)
        known = () if column in texts else rules.categories_of(sources, target)
        categories.append(known)
        unknown = unknown_categories(target, known) if known and target else {}
        others.append(tuple(sorted(set(map(category, unknown)))))
        units.append("" if known or column in texts else column.unit)
    headings = tuple(column.heading for column in features)
    return Schema(
        width=sum(len(each) or 1 for each in categories),
        headings=headings if any(headings) else (),
        categories=tuple(categories) if any(categories) else (),
        target_categories=tuple(others) if any(categories) else (),
        units=tuple(units) if any(units) else (),
        texts=tuple(at for at, column in enumerate(features) if column in texts),
    )


def _questions_on_cells(tables: Sequence[Roles], schema: Schema) -> Iterator[Question]:
    # A word that recurs in the source is a class or a category, and not a total.
    repeating = (x for x in tables[0].given.columns if x.is_written and x.repeats)
    known = {category(x) for each in repeating for x, n in each.spellings.items() if n > 1}
    for own in tables:
        yield from cells.unreadable_cells(schema, own.features)
        yield from cells.totals([x for x in own.given.columns if x not in own.texts], known)
    for feature, in_each in enumerate(zip(*(own.features for own in tables), strict=True)):
        count = len(schema.categories[feature]) if schema.categories else 0
        if count > MOST_CATEGORIES:
            doubt = f"has {count:,} categories, and at most {MOST_CATEGORIES:,} are encoded"
            yield in_each[0].question("categories", doubt, "drop")
        elif not count and feature not in schema.texts:
            yield from cells.unnamed_marks(in_each, schema.features)
