"""What is a label, an identifier or a feature, decided for a task's domains together.

The first source is judged on its own evidence and the target's headings. The others follow it.
"""

from collections.abc import Sequence
from dataclasses import replace

from dasuite.data.columns import Columns
from dasuite.data.contents import Input, Table, Variables
from dasuite.data.domain import Domain, checked
from dasuite.data.headings import match
from dasuite.data.names import HOW_TO_NAME
from dasuite.data.roles.matrices import from_variables, index_range, indexed, is_place, oriented
from dasuite.errors import InputError, some


def settle(inputs: Sequence[Input | Domain]) -> list[Domain]:
    """The sources and then the target, with the same features in the same order if they can be."""
    items = _with_libsvm([settled_alone(each) for each in inputs])
    domains = [each for each in items if isinstance(each, Domain)]
    if len(domains) < len(items):
        from dasuite.data.roles.together import with_tables

        domains = with_tables(items)
    return [domains[0], *(_like(domain, domains[0]) for domain in domains[1:])]


def settled_alone(given: Input | Domain) -> Input | Domain:
    """A matrix as a domain. Tables and libsvm files wait for the other domains."""
    if isinstance(given, Domain) or isinstance(given.contents, Table) or given.contents.indexed:
        return given
    return from_variables(given, given.contents)


def _with_libsvm(items: list[Input | Domain]) -> list[Input | Domain]:
    """A libsvm file is as wide as any other."""
    files = {
        given: given.contents
        for given in items
        if isinstance(given, Input) and isinstance(given.contents, Variables)
    }
    if not files:
        return items
    width = next((each.width for each in items if isinstance(each, Domain)), None)
    indices = index_range(list(files.values()), width)
    read: dict[Input | Domain, Input | Domain] = {
        given: from_variables(given, indexed(variables, indices), indices.start)
        for given, variables in files.items()
    }
    return [read.get(each, each) for each in items]


def _like(domain: Domain, first: Domain) -> Domain:
    """A matrix takes the first source's headings, or is put in their order if it has its own."""
    if domain.columns and domain.columns.count:  # a table, which has followed already
        return domain
    domain = oriented(domain, first.width)
    own, model = domain.columns or Columns(domain.width), first.columns
    if domain.guessed_labels and not (model and model.label_heading == own.label_heading):
        raise InputError(
            f"{domain.name}: '{own.label_heading}' may hold its labels, or subjects or the like; "
            f"name the labels (a variable, or none) {HOW_TO_NAME.format('labels')}"
        )
    if not model or not model.headings or own.headings == model.headings:
        return domain
    if not own.headings:
        if any(model.categories) or domain.width != first.width:
            return domain
        return replace(domain, columns=replace(own, headings=model.headings))
    places = match(model.headings, own.headings)
    if None in places or domain.width != first.width:
        differing = sorted(set(own.headings) ^ set(model.headings))
        raise InputError(
            f"{first.name} and {domain.name} differ in the columns {some(differing)}; "
            "give both the same ones"
        )
    features = checked(domain.name, domain.features[:, places])  # type: ignore[index]
    return replace(domain, features=features, columns=replace(own, headings=model.headings))


def require_named_columns(inputs: Sequence[Input]) -> None:
    """An id or a column to drop applies wherever it is found, and must be found somewhere."""
    for word in dict.fromkeys(word for given in inputs for word in given.names.set_aside):
        named = [given for given in inputs if word in given.names.set_aside]
        if any(_has(given, word) for given in named):
            continue
        for given in named:
            if isinstance(given.contents, Table):
                raise given.contents.lacks(given.name, word)
        raise InputError(
            f"{named[0].name} has no headings, so no column '{word}'; leave id and drop out"
        )


def _has(given: Input, word: str) -> bool:
    if isinstance(given.contents, Table):
        return given.contents.find(word) is not None
    return given.from_file and (is_place(word) or word in given.contents.arrays)
