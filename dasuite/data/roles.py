"""The role of each column in a task's tables, by the rules in docs/own-data.md.

The columns of the first source are judged, each with its partners in the other tables. What the
rules do not settle becomes a question. The caller asks it, or shows it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dasuite.arrays import AnyArray, Indices
from dasuite.data import identifiers, label_column
from dasuite.data.cells import FEWEST_ROWS, Column
from dasuite.data.contents import Input, Table
from dasuite.data.domain import AS_ASKED, NAMED_ID
from dasuite.data.doubtful_cells import doubtful_categories, far_marks, summary_line
from dasuite.data.headings import is_label_heading, match
from dasuite.data.label_files import separate_labels
from dasuite.data.labels import clean_labels, encode
from dasuite.data.layout import by_place, matches_by_heading
from dasuite.data.questions import Question, lacking_columns, side_option, typed
from dasuite.data.schema import (
    SPREADSHEET_ERROR,
    WIDE,
    Schema,
    categories_in,
)
from dasuite.errors import InputError

MOST_CANDIDATES = 5
NOT_SHARED = "not in every table"
ID_REASONS = (
    identifiers.ID_HEADING,
    identifiers.RARE_TEXT,
    identifiers.COUNTS,
    identifiers.ORDERED,
)


@dataclass(eq=False)
class TableRoles:
    """The roles in one table."""

    given: Input
    partners: dict[Column, Column] = field(default_factory=dict)  # of the first source's columns
    features: list[Column] = field(default_factory=list)
    label_columns: list[Column] = field(default_factory=list)  # several if they are one-hot
    left_out: dict[Column, str] = field(default_factory=dict)  # with the reason

    @property
    def table(self) -> Table:
        return self.given.table

    @property
    def free(self) -> list[Column]:
        """The columns that are neither labels nor left out."""
        taken = {*self.label_columns, *self.left_out}
        return [column for column in self.table.columns if column not in taken]

    @property
    def seeks_labels(self) -> bool:
        given = self.given
        return not (self.label_columns or given.options.unlabelled or given.labels is not None)

    def take_labels(self, columns: Sequence[Column]) -> None:
        """Make these the labels, or leave them out if the labels are elsewhere or not wanted."""
        if self.seeks_labels:
            self.label_columns = list(columns)
        else:
            others = (column for column in columns if column not in self.label_columns)
            self.left_out |= dict.fromkeys(others, "other labels")

    @property
    def id(self) -> Column | None:
        """The column that was named as the id, or else an identifier, if possible a unique one."""

        def rank(column: Column) -> tuple[bool, bool, int]:
            is_index = column.heading == "" or column.heading.startswith("Unnamed")
            repeats = column.distinct < len(column.cells)
            return repeats, is_index, ID_REASONS.index(self.left_out[column])

        named = [column for column, reason in self.left_out.items() if reason == NAMED_ID]
        found = [
            column
            for column, reason in self.left_out.items()
            if reason in ID_REASONS and column.is_discrete
            if column.distinct > 1 or len(column.cells) == 1
            if reason == identifiers.ID_HEADING or not column.repeats or len(column.cells) < 3
        ]
        return named[0] if named else min(found, key=rank, default=None)

    @cached_property
    def labels(self) -> AnyArray | None:
        given, rows = self.given, len(self.table.lines)
        if given.labels is not None:
            raw = separate_labels(given, "", [rows], self.id)
        elif self.label_columns:
            raw = label_column.labels_in(self.label_columns)
        else:
            return None
        labels = clean_labels(given.name, raw, exact=not given.from_file, marks=())
        if labels is not None and len(labels) != rows:
            raise InputError(
                f"{given.name}: there are {len(labels)} labels for {rows} rows; "
                "give one label per row"
            )
        return labels


class Roles:
    """The roles in the tables of a task: the sources', and then the target's if it has one.

    `width` is the number of features that one table should have, to go with a matrix.
    """

    def __init__(self, inputs: Sequence[Input], width: int | None = None) -> None:
        self.tables = [TableRoles(given) for given in inputs]
        self.source, *self.others = self.tables
        self.width = width
        self.questions: list[Question] = []
        self.unshared: list[Question] = []  # about the features that another table lacks
        self.candidates: list[Column] = []  # for the label, if it is in doubt
        self.label_reason = "headed as a label"
        self.kept: set[Column] = set()  # the columns that the user says are features

        self._take_named()
        self._match_by_heading()
        self._find_label()  # rule 1
        self._match_by_place()
        self._follow_source()
        self._leave_out_uninformative()  # rule 2, which `_take_named` began
        self._judge_identifiers()  # rule 3
        self._require_shared()
        for own in self.tables:
            own.features = [own.partners[column] for column in self.source.free]
        self.schemas = self._schemas()
        self.questions += self._questions_on_cells()

    def _take_named(self) -> None:
        """A column that is named in the first source is named in the others through its partner."""
        in_source = {x for x in self.source.given.options.columns if self.source.table.find(x)}
        for own in self.tables:
            options, table = own.given.options, own.table
            if options.labels and not options.unlabelled:
                if not (column := table.find(options.labels)):
                    raise table.unknown_column(own.given.name, options.labels)
                own.label_columns = [column]
            for word in options.columns:
                if (own is not self.source and word in in_source) or not (x := table.find(word)):
                    continue
                if word in options.keep:
                    self.kept.add(x)
                elif x not in own.label_columns:
                    own.left_out[x] = NAMED_ID if word == options.id else AS_ASKED
            if own is self.source and options.keeps_numbers:
                self.kept |= {column for column in table.columns if not column.is_discrete}
        for column in self.source.free:
            if reason := self._why_never_a_feature(self.source, column):
                self.source.left_out[column] = reason

    def _why_never_a_feature(self, own: TableRoles, column: Column) -> str:
        if column in self.kept or (own.given.options.keeps_numbers and not column.is_text):
            return ""
        if is_label_heading(column.heading) and own.seeks_labels:
            return ""
        return identifiers.why_never_a_feature(column, any(own.table.headings))

    def _match_by_heading(self) -> None:
        columns, headings = self.source.table.columns, self.source.table.headings
        self.source.partners = {column: column for column in columns}
        for own in self.others:
            if matches_by_heading(headings, own.table):
                places = zip(columns, match(headings, own.table.headings), strict=True)
                own.partners = {x: own.table.columns[at] for x, at in places if at is not None}

    def _find_label(self) -> None:
        source, target = self.source, self.tables[-1]
        if source.label_columns or source.given.labels is not None:
            return
        columns = [
            column for column in source.free if column not in self.kept or not column.is_text
        ]
        named = [x for x, partner in target.partners.items() if partner in target.label_columns]
        headed = label_column.headed_as_labels(columns)
        if found := named or ([] if headed else label_column.one_hot_columns(columns)):
            source.take_labels(found)
            return
        # A last column such as fault_id may be the label, though it could not be a feature.
        last = source.table.columns[-1]
        if source.left_out.get(last) == identifiers.ID_HEADING and last.heading and not headed:
            columns += [last] if label_column.is_class_like(last) else []
        columns = [x for x in columns if x in headed or not x.is_empty]
        lacking = {x for x in columns if x not in target.partners or target.partners[x].is_empty}
        matched = set(target.partners.values())
        renamed = any(label_column.is_class_like(x) for x in target.free if x not in matched)
        found, sure = label_column.label_candidates(
            columns, lacking if target.partners else (), renamed
        )
        wanted = source.seeks_labels if self.width is None else len(columns) > self.width
        if sure and (wanted or found[0] in headed):
            source.left_out.pop(found[0], None)
            source.take_labels(found[:1])
            if target.partners and found[0] in lacking:
                self.label_reason = "the target lacks it"
            elif found[0] not in headed:
                self.label_reason = "the only column like classes"
        elif found and wanted:
            self.candidates = sorted(set(found), key=lambda column: column.place)
            likely = [*(x for x in found if x in headed), *self.candidates[-1:], *self.candidates]
            others = filter(label_column.is_class_like, columns)
            self.questions.append(_which_label(source.given, [*likely, *others]))

    def _match_by_place(self) -> None:
        source, columns = self.source, self.source.table.columns
        labels = [column.place for column in source.label_columns or self.candidates[-1:]]
        features = [column.place for column in source.free if column.place not in labels]
        for own in (own for own in self.others if not own.partners):
            theirs = [column for column in own.table.columns if column not in own.left_out]
            without_ids = [x for x in theirs if not self._why_never_a_feature(own, x)]
            own.partners = {
                columns[place]: column
                for place, column in (
                    by_place(theirs, len(columns), features, labels)
                    or by_place(without_ids, len(columns), features, labels)
                ).items()
            }
            # A table that lacks a feature is as wide as one that lacks the labels.
            for column in (columns[features[end]] for end in (0, -1) if features):
                partner = own.partners.get(column)
                if not partner or column.is_discrete or len(partner.values) < FEWEST_ROWS:
                    continue
                if label_column.is_class_like(partner) and own.seeks_labels:
                    self.questions.append(_which_label(own.given, [partner]))

    def _follow_source(self) -> None:
        """Give each column of the other tables its partner's role. The rest are left out."""
        source = self.source
        for own in self.others:
            matched = set(own.partners.values())
            spare = [column for column in own.free if column not in matched]
            labels = [own.partners[x] for x in source.label_columns if x in own.partners]
            headed = label_column.headed_as_labels(spare)
            own.take_labels(labels or (headed if len(headed) == 1 else []))
            for column, partner in list(own.partners.items()):
                if partner in own.left_out and column not in source.label_columns:
                    source.left_out.setdefault(column, own.left_out[partner])
                elif partner in own.label_columns and column not in source.label_columns:
                    del own.partners[column]
            for column in (x for x in spare if x not in own.label_columns):
                reason = identifiers.why_never_a_feature(column, any(own.table.headings))
                own.left_out.setdefault(column, reason or NOT_SHARED)
        for column, reason in list(source.left_out.items()):
            self._leave_out(column, reason)

    def _leave_out(self, column: Column, reason: str) -> None:
        for own in self.tables:
            if (partner := own.partners.get(column)) and partner not in own.label_columns:
                own.left_out[partner] = reason

    def _with_partners(self, column: Column) -> list[Column]:
        return [own.partners[column] for own in self.tables if column in own.partners]

    def _leave_out_uninformative(self) -> None:
        """Leave out the columns that are empty, or constant within each domain."""
        columns = self.source.free
        for column in (column for column in columns if column not in self.kept):
            found = self._with_partners(column)
            sources, target = found[: len(self.others) or 1], found[-1]
            if all(each.is_empty for each in sources):
                self._leave_out(column, "empty")
            elif target.is_empty and len(target.cells) >= FEWEST_ROWS:
                self._leave_out(column, "empty in the target")
            elif all(map(_is_constant, found)):
                # The blank pixels of an image stay, as do the numbers of a table on its own.
                is_blank = len(columns) >= WIDE and len({each.cells[0] for each in found}) == 1
                if column.is_text or (self.others and not is_blank):
                    self._leave_out(column, "constant within each domain")

    def _judge_identifiers(self) -> None:
        """An identifier that tells the label is a leak or the signal. Only the user knows which."""
        source, labels = self.source, self.source.labels
        if self.others and labels is None and source.label_columns:
            title = source.label_columns[0].title
            doubt = f"{source.given.name}: {title} is empty, so the source has no labels"
            remedy = "fill it in, or name another column with --src-labels"
            self.questions.append(Question(doubt, remedy))
        if len(source.free) == self.width:  # The matrix beside it needs every column.
            return
        classes = None if labels is None else encode([labels], None).sources[0]
        judged = [x for x in source.free if x not in self.kept and x not in self.candidates[-1:]]
        copies = [] if classes is None else identifiers.label_copies(judged, classes)
        one_hot = label_column.one_hot_columns(copies)
        # While the label is in doubt, also ask what the likeliest answers would lead to.
        likely = self.candidates[-1:] + self.candidates[:1]
        outcomes = list(map(_classes_in, likely)) if classes is None else [classes]
        for column in judged:
            if column not in copies:
                self._judge_identifier(column, classes, outcomes)
            elif (
                column in one_hot or is_label_heading(column.heading) or self._target_lacks(column)
            ):
                self._leave_out(column, "a copy of the label")
            else:
                self._ask_to_keep(
                    column, "has one value for each class, so it gives the label away"
                )

    def _judge_identifier(
        self, column: Column, classes: Indices | None, outcomes: list[Indices]
    ) -> None:
        """`outcomes` has the source's classes, or those of each column that may be the label."""
        if self.source.given.options.keeps_numbers and not column.is_text:
            return
        in_target = self.others[-1].partners.get(column) if self.others else None
        reason = identifiers.why_like_an_identifier(column, classes, in_target)
        if not reason or not (outcomes or column.is_discrete):
            return
        tested = outcomes[:1] if column in self.candidates else outcomes
        tells_label = any(identifiers.tells_label(column, each) for each in tested)
        if not tells_label or self._target_lacks(column):
            self._leave_out(column, reason)
        elif reason == identifiers.UNSHARED_VALUES:
            doubt = f"{reason} and tells the label, so it may be written differently there"
            self._ask_to_keep(column, doubt)
        else:
            self._ask_to_keep(column, f"{reason} and tells the label, so it may be a leak")

    def _target_lacks(self, column: Column) -> bool:
        return bool(self.others) and column not in self.others[-1].partners

    def _ask_to_keep(self, column: Column, doubt: str) -> None:
        drop, keep = typed("drop", column.name), typed("keep", column.name)
        self.questions.append(
            Question(
                f"{self.source.given.name}: {column.title} {doubt}",
                f"leave it out with {drop}, or make it a feature with {keep}",
                column.name,
            )
        )

    def _require_shared(self) -> None:
        columns, name = self.source.free, self.source.given.name
        for own in self.others:
            lacking = [x for x in columns if x not in own.partners and x not in self.candidates]
            if not own.partners:
                self.unshared.append(
                    Question(
                        f"{name} has {len(self.source.table.columns)} columns and {own.given.name} "
                        f"has {len(own.table.columns)}, and no headings match them",
                        "give both the same headings, or the same columns in the same order",
                    )
                )
            elif lacking and not own.given.options.shared_columns:
                spare = [x.heading for x, reason in own.left_out.items() if reason == NOT_SHARED]
                names = [column.name for column in lacking]
                self.unshared.append(lacking_columns(own.given.name, names, spare))
        for column in columns:
            if len(self._with_partners(column)) < len(self.tables):
                self._leave_out(column, NOT_SHARED)

    def _schemas(self) -> list[Schema]:
        """A schema for each table. They differ only in where the columns are."""
        sources = [own for own in self.tables if own is self.source or own.given.side == "source"]
        categories, units = [], []
        for columns in zip(*(own.features for own in sources), strict=True):
            first = next((column for column in columns if not column.is_empty), columns[0])
            # A column of one value and gaps, such as a tick, would be constant if it were filled.
            is_tick = first.gaps.any() and first.distinct == 1 and self._has_one_value(columns[0])
            found = set().union(*map(categories_in, columns)) if first.is_text or is_tick else ()
            categories.append(tuple(sorted(found)))
            units.append("" if found else first.unit)
        headings = tuple(column.heading for column in self.source.features)
        return [
            Schema(
                width=sum(len(each) or 1 for each in categories),
                headings=headings if any(headings) else (),
                categories=tuple(categories) if any(categories) else (),
                units=tuple(units) if any(units) else (),
                marks=own.given.options.missing,
                label_heading=own.label_columns[0].heading if len(own.label_columns) == 1 else "",
                id_heading=own.id.heading if own.id else "",
                left_out=tuple(column.heading for column in own.left_out),
                count=len(own.table.columns),
                places=tuple(column.place for column in own.features),
                label_place=own.label_columns[0].place if len(own.label_columns) == 1 else None,
                id_place=own.id.place if own.id else None,
            )
            for own in self.tables
        ]

    def _has_one_value(self, column: Column) -> bool:
        return len(set().union(*map(categories_in, self._with_partners(column))) - {""}) == 1

    def _questions_on_cells(self) -> Iterator[Question]:
        schema = self.schemas[0]
        for own in self.tables:
            yield from schema.unreadable_cells(own.given, own.features)
            others = (x for other in self.tables if other is not own for x in other.table.columns)
            known = {cell for column in others if column.is_text for cell in set(column.values)}
            yield from summary_line(own.given, known)
        for feature, column in enumerate(self.source.features):
            if categories := schema.categories and schema.categories[feature]:
                yield from doubtful_categories(
                    self.source.given.name, column, len(categories), column in self.kept
                )
            else:
                in_each = [(own.given, own.partners[column]) for own in self.tables]
                yield from far_marks(in_each, is_wide=schema.features >= WIDE)


def _which_label(given: Input, candidates: Sequence[Column]) -> Question:
    """Ask which column holds the labels. The likeliest `candidates` come first."""
    distinct = list(dict.fromkeys(candidates))
    shown = sorted(distinct[:MOST_CANDIDATES], key=lambda column: column.place)
    titles = " or ".join(column.title for column in shown)
    if len(distinct) != len(shown):
        titles += " or another"
    elif len(shown) == 1:
        titles += ", but nothing shows that they are"
    option = side_option("labels", given.side)
    return Question(
        f"{given.name}: the labels could be {titles}",
        "name their column with " + " or ".join(typed(option, column.name) for column in shown),
        topic=option,
    )


def _is_constant(column: Column) -> bool:
    values = column.values
    if column.mostly(SPREADSHEET_ERROR):  # A formula has failed, which the user must hear of.
        return False
    return column.is_empty or (len(values) == len(column.cells) and (values == values[0]).all())


def _classes_in(column: Column) -> Indices:
    classes = np.full(len(column.cells), -1)
    classes[~column.gaps] = column.codes
    return classes
