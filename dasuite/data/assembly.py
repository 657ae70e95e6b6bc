"""From what the user gave to each task's domains, with the same features in the same order."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from dasuite.arrays import read_only
from dasuite.data import matrices
from dasuite.data.domain import Domain, checked, require_room
from dasuite.data.inputs import Input, Variables
from dasuite.data.tables.headings import is_label_heading, match
from dasuite.data.tables.questions import Question, ask, how_to_name
from dasuite.data.variables import LABEL_NAMES, qualifiers
from dasuite.errors import InputError, some

if TYPE_CHECKING:
    from dasuite.data.tables.fit import Fit, Roles

Item: TypeAlias = Input | Domain  # A benchmark's domain, or a folder of images, comes ready.


def assemble(tasks: Sequence[Sequence[Item]]) -> list[list[Domain]]:
    """Each task's sources and then its target. One refusal holds the questions of all the tasks."""
    require_named_columns([item for task in tasks for item in task])
    from_variables, questions = cache(matrices.from_variables), list[Question]()
    shared: dict[object, Domain] = {}
    assembled = []
    for task in tasks:
        items = with_matrices(task, from_variables)
        fits = fit_tables(items)
        questions += [question for fit in fits for question in fit.questions]
        if questions:
            continue
        tables = {own.given: _from_table(fit, own) for fit in fits for own in fit.tables}
        domains = [item if isinstance(item, Domain) else tables[item] for item in items]
        _require_text_in_all_or_none(domains)
        for index, given in enumerate(task):
            if index and given not in tables:
                domains[index] = _like_source(given, domains[index], domains[0])
            if index < len(task) - 1:
                domains[index] = _without_unlabelled_rows(domains[index])
        # A domain that several tasks read alike is held, and later preprocessed, only once.
        assembled.append([shared.setdefault(_content(each), each) for each in domains])
    ask(questions)
    return assembled


def _require_text_in_all_or_none(domains: Sequence[Domain]) -> None:
    with_text = [each.name for each in domains if each.texts]
    if with_text and (without := [each.name for each in domains if not each.texts]):
        raise InputError(f"{with_text[0]} holds text and {without[0]} does not; give both as text")


def _content(domain: Domain) -> object:
    return domain.name, domain.checksum, domain.roles, domain.notes, repr(domain.schema)


def with_matrices(
    task: Sequence[Item], from_variables: Callable[[Input], Domain] = matrices.from_variables
) -> list[Item]:
    """The task with its matrices as domains. A libsvm file is as wide as any other domain."""
    files = {
        x: x.contents for x in task if isinstance(x, Input) if isinstance(x.contents, Variables)
    }
    read: dict[Item, Domain] = {x: from_variables(x) for x, own in files.items() if not own.indexed}
    if libsvm := {given: own for given, own in files.items() if own.indexed}:
        ready = (read.get(item, item) for item in task)
        width = next((each.width for each in ready if isinstance(each, Domain)), None)
        indices = matrices.index_range(list(libsvm.values()), width)
        read |= {given: matrices.from_variables(given, indices) for given in libsvm}
    for given in files:
        if given.side == "source" and given.from_file:
            matrices.refuse_label_copy(given, read[given])
    return [read.get(item, item) for item in task]


def fit_tables(items: Sequence[Item]) -> list["Fit"]:
    """The roles in a task's tables: for all of them together, if they have the same features."""
    tables = [item for item in items if isinstance(item, Input)]
    if not tables:
        return []
    from dasuite.data.tables.fit import fit_schema  # Benchmarks start sooner without pandas.

    if isinstance(items[0], Domain):
        return [fit_schema([given], items[0].width) for given in tables]
    together = fit_schema(tables)
    lacks_columns = {each.kind for each in together.questions} == {"unshared"}
    if not lacks_columns or len(tables) < len(items) or together.schema.texts:
        return [together]
    # Some methods take a target with other features. With as many, they would match by position.
    apart = source, target = [fit_schema(tables[:-1]), fit_schema(tables[-1:])]
    ours, theirs = source.schema, target.schema
    differ = theirs.width not in (0, ours.width) and ours.features != theirs.features
    takes_a_feature = set(target.label.columns) & set(together.tables[-1].features)
    is_settled = not (source.questions or target.questions or takes_a_feature)
    return apart if differ and is_settled else [together]


def _from_table(fit: "Fit", own: "Roles") -> Domain:
    from dasuite.data.tables.inspection import describe, notes_on

    given, schema = own.given, fit.schema_of(own)
    if not own.features:
        raise InputError(
            f"{given.name} has no column of features ({describe(own)}); "
            "check its separator, or name features with --keep or --text"
        )
    require_room(given.name, len(given.file_rows) * schema.width)
    return Domain(
        given.name,
        read_only(schema.transform(own.features)),
        own.labels,
        schema,
        notes=tuple(notes_on(own, schema)),
        ids=given.row_ids(own.id),
        texts=schema.texts_in(own.features),
        roles=describe(own),
        file=given.part_of,
        file_rows=given.file_rows,
        left_out={x.heading or x.title: reason for x, reason in own.left_out.items()},
    )


def _like_source(given: Item, domain: Domain, source: Domain) -> Domain:
    """A matrix takes the first source's headings, or is put in their order if it has its own."""
    domain = matrices.oriented(domain, source.width)
    own, model = domain.schema, source.schema
    name = own.label_heading
    is_listed = qualifiers(name, LABEL_NAMES) is not None or is_label_heading(name)
    is_guess = not is_listed and name not in ("", "arr_1", model.label_heading)
    if is_guess and isinstance(given, Input) and given.seeks_labels:
        raise InputError(
            f"{domain.name}: '{name}' may hold its labels, or subjects or the like; "
            f"name the labels (a variable, or none) {how_to_name('labels', 'target')}"
        )
    if model.headings and own.headings:
        return in_order(domain, model.headings)
    if model.headings and not model.categories and domain.width == source.width:
        return replace(domain, schema=replace(own, headings=model.headings))
    return domain


def in_order(domain: Domain, headings: tuple[str, ...]) -> Domain:
    """A matrix that has headings of its own, with just these columns."""
    pairs = match(headings, domain.schema.headings)
    if lacking := [heading for at, heading in enumerate(headings) if at not in pairs]:
        raise InputError(f"{domain.name} lacks the column(s) {some(lacking)}; add them")
    features = checked(domain.name, domain.features[:, [pairs[at] for at in sorted(pairs)]])
    schema = replace(domain.schema, width=len(headings), headings=headings)
    return replace(domain, features=features, schema=schema)


def _without_unlabelled_rows(source: Domain) -> Domain:
    if source.labels is None or source.labels.dtype.kind != "O":
        return source
    rows = np.flatnonzero([label is not None for label in source.labels.tolist()])
    if len(rows) == source.rows:
        return source
    note = f"{source.name}: left out {source.rows - len(rows)} of {source.rows} rows with no label"
    labels = np.array(source.labels[rows].tolist())
    return replace(source.with_rows(rows), labels=labels, ids=None, notes=(*source.notes, note))


def require_named_columns(items: Sequence[Item]) -> None:
    """A column that an option names may be in any of the tables, and must be in one."""
    inputs = [item for item in items if isinstance(item, Input)]
    for word in dict.fromkeys(word for given in inputs for word in given.options.columns):
        named = [given for given in inputs if word in given.options.columns]
        if not any(_has_column(given, word) for given in named):
            if isinstance(named[0].contents, Variables):
                raise no_headings(named[0].name, word)
            named[0].column(word)  # This refuses it, and suggests another.


def no_headings(name: str, word: str) -> InputError:
    return InputError(f"{name} has no headings, so no column '{word}'; leave that option out")


def _has_column(given: Input, word: str) -> bool:
    if isinstance(given.contents, Variables):
        return matrices.is_place(word) or word in given.contents.arrays
    return given.find(word) is not None
