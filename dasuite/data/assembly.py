"""From what the user gave to each task's domains, with the same features in the same order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from dasuite.arrays import read_only
from dasuite.data import matrices
from dasuite.data.cells import Column
from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import Domain, checked, require_room
from dasuite.data.headings import match
from dasuite.data.questions import Question, ask, how_to_name
from dasuite.data.schema import Schema, categories_in
from dasuite.data.variables import is_named_as_labels
from dasuite.errors import InputError, some

if TYPE_CHECKING:
    from dasuite.data.roles import Roles, TableRoles

MOST_SHOWN = 12

Item: TypeAlias = Input | Domain  # A benchmark's domain, or a folder of images, comes ready.


def assemble(tasks: Sequence[Sequence[Item]]) -> list[list[Domain]]:
    """Each task's sources and then its target. One refusal holds the questions of all the tasks."""
    require_named_columns([item for task in tasks for item in task if isinstance(item, Input)])
    from_variables, questions = cache(matrices.from_variables), list[Question]()
    shared: dict[object, Domain] = {}
    assembled = []
    for task in tasks:
        items = with_matrices(task, from_variables)
        decided = decide_roles(items)
        questions += [each for roles in decided for each in (*roles.questions, *roles.unshared)]
        if questions:
            continue
        from_tables: dict[Item, Domain] = {
            own.given: _from_table(own, schema)
            for roles in decided
            for own, schema in zip(roles.tables, roles.schemas, strict=True)
        }
        domains = [item if isinstance(item, Domain) else from_tables[item] for item in items]
        for index, given in enumerate(task):
            if index and given not in from_tables:
                domains[index] = _like_source(given, domains[index], domains[0])
            if index < len(task) - 1:
                domains[index] = _without_unlabelled_rows(domains[index])
        # A domain that several tasks read alike is held, and later preprocessed, only once.
        assembled.append([shared.setdefault(_content(each), each) for each in domains])
    ask(questions)
    return assembled


def _content(domain: Domain) -> object:
    schema = tuple(vars(domain.schema).values())
    return domain.name, domain.checksum, domain.roles, domain.notes, schema


def with_matrices(task: Sequence[Item], from_variables: Callable[[Input], Domain]) -> list[Item]:
    """The task with its matrices as domains. A libsvm file is as wide as any other domain."""
    files = {
        x: x.contents for x in task if isinstance(x, Input) and not isinstance(x.contents, Table)
    }
    read: dict[Item, Item] = {x: from_variables(x) for x, own in files.items() if not own.indexed}
    if libsvm := {given: own for given, own in files.items() if own.indexed}:
        ready = (read.get(item, item) for item in task)
        width = next((each.width for each in ready if isinstance(each, Domain)), None)
        indices = matrices.index_range(list(libsvm.values()), width)
        read |= {given: matrices.from_libsvm(given, indices) for given in libsvm}
    for given in files:
        if given.side == "source" and isinstance(domain := read[given], Domain):
            matrices.refuse_label_copy(given, domain)
    return [read.get(item, item) for item in task]


def decide_roles(items: Sequence[Item]) -> list["Roles"]:
    """The roles in a task's tables: for all of them together, if they have the same features."""
    tables = [item for item in items if isinstance(item, Input)]
    if not tables:
        return []
    from dasuite.data.roles import Roles  # A sweep of benchmarks starts sooner without it.

    if isinstance(items[0], Domain):
        return [Roles([given], items[0].width) for given in tables]
    together = Roles(tables)
    if not together.unshared or len(tables) < len(items):
        return [together]
    # Some methods take a target with other features. With as many, they would match by position.
    apart = [Roles(tables[:-1]), Roles(tables[-1:])]
    source, target = (roles.schemas[0] for roles in apart)
    differ = source.width != target.width and source.features != target.features
    settled = not any(roles.questions or roles.unshared for roles in apart)
    return apart if differ and settled and not together.questions and target.width else [together]


def _from_table(own: "TableRoles", schema: Schema) -> Domain:
    given, table = own.given, own.table
    if not own.features:
        raise InputError(
            f"{given.name} has no column of features ({describe(own)}); "
            "check its separator, or name features with --keep"
        )
    require_room(given.name, len(table.lines) * schema.width)
    skipped = f"{given.name}: skipped {table.unit}(s) {some(table.skipped)}, which hold no sample"
    return Domain(
        given.name,
        read_only(schema.encode(own.features)),
        own.labels,
        schema,
        notes=(*([skipped] if table.skipped else []), *_unknown_categories(own, schema)),
        ids=own.id.text.astype(str) if own.id else table.index,
        roles=describe(own),
        file=given.part_of,
        file_rows=np.arange(len(table.lines)) if given.file_rows is None else given.file_rows,
        left_out={x.heading or x.title: reason for x, reason in own.left_out.items()},
        text_gaps={
            schema.name(feature): int(np.count_nonzero(column.text == ""))
            for feature, column in enumerate(own.features)
            if schema.categories and "" in schema.categories[feature] and "" in column.text
        },
    )


def _unknown_categories(own: "TableRoles", schema: Schema) -> Iterator[str]:
    for column, known in zip(own.features, schema.categories, strict=False):
        if known and (unknown := sorted(categories_in(column) - {"", *known})):
            yield f"{own.given.name}: {column.title} has {some(unknown)}, which no source has"


def _like_source(given: Item, domain: Domain, source: Domain) -> Domain:
    """A matrix takes the first source's headings, or is put in their order if it has its own."""
    domain = matrices.oriented(domain, source.width)
    own, model = domain.schema, source.schema
    is_named = isinstance(given, Domain) or given.options.labels
    is_guess = own.label_heading not in ("", model.label_heading) and not is_named
    if is_guess and not is_named_as_labels(own.label_heading):
        raise InputError(
            f"{domain.name}: '{own.label_heading}' may hold its labels, or subjects or the like; "
            f"name the labels (a variable, or none) {how_to_name('labels', 'target')}"
        )
    if not model.headings or own.headings == model.headings:
        return domain
    if not own.headings:
        if model.categories or domain.width != source.width:
            return domain
        return replace(domain, schema=replace(own, headings=model.headings))
    places = match(model.headings, own.headings)
    if None in places or domain.width != source.width:
        differing = sorted(set(own.headings) ^ set(model.headings))
        raise InputError(
            f"{source.name} and {domain.name} differ in the columns {some(differing)}; "
            "give both the same ones"
        )
    features = checked(domain.name, domain.features[:, places], allow_gaps=True)  # type: ignore[index]
    return replace(domain, features=features, schema=replace(own, headings=model.headings))


def _without_unlabelled_rows(source: Domain) -> Domain:
    if source.labels is None or source.labels.dtype.kind != "O":
        return source
    rows = np.flatnonzero([label is not None for label in source.labels.tolist()])
    if len(rows) == source.rows:
        return source
    note = f"{source.name}: left out {source.rows - len(rows)} of {source.rows} rows with no label"
    labels = np.array(source.labels[rows].tolist())
    return replace(
        source, features=source.features[rows], labels=labels, ids=None, notes=(*source.notes, note)
    )


def require_named_columns(inputs: Sequence[Input]) -> None:
    """A column that an option names may be in any of the tables, and must be in one."""
    for word in dict.fromkeys(word for given in inputs for word in given.options.columns):
        named = [given for given in inputs if word in given.options.columns]
        if any(_has_column(given, word) for given in named):
            continue
        for given in named:
            if isinstance(given.contents, Table):
                raise given.contents.unknown_column(given.name, word)
        raise no_headings(named[0].name, word)


def no_headings(name: str, word: str) -> InputError:
    return InputError(f"{name} has no headings, so no column '{word}'; leave id, drop and keep out")


def _has_column(given: Input, word: str) -> bool:
    if isinstance(given.contents, Variables):
        return matrices.is_place(word) or word in given.contents.arrays
    return given.contents.find(word) is not None


def describe(own: "TableRoles") -> str:
    """A table's roles in one line, for the header of a run."""
    parts = [f"sheet '{own.table.sheet}'"] if own.table.sheet else []
    if own.labels is None:
        parts.append("no labels")
    elif own.label_columns:
        parts.append(f"labels {_titles(own.label_columns).removeprefix('in ')}")
    else:
        file = own.given.labels
        parts.append(f"labels from {file.name}" if isinstance(file, Input) else "labels as given")
    if own.id:
        parts.append(f"id {own.id.title}")
    if own.features:
        noun = "feature" if len(own.features) == 1 else "features"
        parts.append(f"{len(own.features)} {noun} {_titles(own.features)}")
    if encoded := [column for column in own.features if column.is_text]:
        parts.append(f"categories in {_titles(encoded)}")
    id = own.id
    if left_out := {x.title: reason for x, reason in own.left_out.items() if x is not id}:
        parts.append(f"left out {by_reason(left_out)}")
    return "; ".join(parts)


def by_reason(left_out: dict[str, str]) -> str:
    """Such as `'born', 'seen' (dates), 'site' (constant within each domain)`."""
    titles: dict[str, list[str]] = {}
    for title, reason in left_out.items():
        titles.setdefault(reason, []).append(title)
    return ", ".join(f"{_shortened(each)} ({reason})" for reason, each in titles.items())


def _titles(columns: Sequence[Column]) -> str:
    first, last = columns[0], columns[-1]
    if not first.heading and last.place - first.place == len(columns) - 1 > 0:
        return f"in columns {first.place + 1} to {last.place + 1}"
    return _shortened([column.title for column in columns])


def _shortened(titles: list[str]) -> str:
    return ", ".join([*titles[:3], "...", *titles[-2:]] if len(titles) > MOST_SHOWN else titles)
