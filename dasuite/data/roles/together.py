"""Domains from tables: the first source's roles, followed by the rest."""

from collections.abc import Sequence
from dataclasses import replace

from dasuite.arrays import AnyArray, read_only
from dasuite.data.columns import Columns
from dasuite.data.contents import Input, Table
from dasuite.data.domain import Domain
from dasuite.data.labels import clean_labels, identity
from dasuite.data.roles import following, identifiers, summary, tables, values
from dasuite.data.roles.label_files import separate_labels
from dasuite.data.roles.tables import Roles
from dasuite.errors import InputError, some


def with_tables(items: Sequence[Input | Domain]) -> list[Domain]:
    """`items` are tables, or domains that are ready."""
    first, *others = items
    source, labels = None, None
    if isinstance(first, Domain):
        model, labels = first.columns or Columns(first.width), first.labels
    else:
        target = others[-1] if others else None
        source = _on_its_own(first, _table(target) if isinstance(target, Input) else None)
        model, labels = _columns(source), _labels(source)[0]
    classes = set() if labels is None else set(map(identity, set(labels.tolist())))

    alike, domains = [source] if source else [], {}
    for given in (each for each in others if isinstance(each, Input)):
        try:
            roles = following.follow(given, _table(given), model, classes)
            unmatched = ""
        except following.HeadingsDifferError as error:
            roles, unmatched = _despite(error, given, model), str(error)
        if unmatched or len(roles.features) != model.features:
            own = _columns(roles, values.categories([roles]))
            domains[given] = replace(_domain(roles, own), unmatched=unmatched)
        else:
            alike.append(roles)
            if source:
                following.refuse_labels_as_feature(roles, source, classes)

    categories = model.categories
    if source:
        _leave_out_unshared(alike)
        categories = values.categories(
            [x for x in alike if x is source or x.given.side == "source"]
        )
        model = _columns(source)
    for roles in alike:
        own = _columns(roles, categories)
        own = replace(own, headings=model.headings or own.headings)
        domains[roles.given] = _domain(roles, own)
    return [domains[each] if isinstance(each, Input) else each for each in items]


def _table(given: Input) -> Table:
    assert isinstance(given.contents, Table)
    return given.contents


def _on_its_own(given: Input, target: Table | None = None) -> Roles:
    roles = tables.decide(given, _table(given), target)
    if (labels := _labels(roles)[0]) is not None:
        tables.screen(roles, labels)
    return roles


def _despite(error: InputError, given: Input, model: Columns) -> Roles:
    """Other features suit a method that takes different widths. As many would go by position."""
    try:
        roles = _on_its_own(given)
        width = _columns(roles, values.categories([roles])).width
    except InputError:
        raise error from None
    if model.features == len(roles.features) or model.width == width:
        raise error
    return roles


def _leave_out_unshared(alike: Sequence[Roles]) -> None:
    """Text tells nothing if it never varies, or if the target has none of the source's."""
    source, target = alike[0], alike[-1]
    for index in reversed(range(len(source.features))):
        column = source.features[index]
        if not column.is_text:
            continue
        ours = set().union(*(values.categories_in(x.features[index]) for x in alike[:-1] or alike))
        theirs = values.categories_in(target.features[index])
        if len(ours) > 1 and (ours & theirs) - {""}:
            continue
        if len(ours) > 1 and not identifiers.are_codes(column):
            if identifiers.is_quantity(column):
                continue  # and is refused as no number
            raise InputError(
                f"{column.title} holds {some(sorted(ours))} in {source.given.name} and "
                f"{some(sorted(theirs))} in {target.given.name}; write its categories alike in "
                f"both, or leave it out with {column.drop_option}"
            )
        for roles in alike:
            reason = identifiers.GROUP if len(ours) > 1 else "always the same"
            roles.leave_out(roles.features[index], reason)


def _labels(roles: Roles) -> tuple[AnyArray | None, str]:
    """The cleaned labels, and where they are from."""
    given, rows = roles.given, len(roles.table.lines)
    if given.labels is not None:
        raw, origin = separate_labels(given, "", [rows], [roles.id] if roles.id else [])
    elif (found := values.labels_of(roles)) is not None:
        raw, origin = found, summary.titles(roles.labels).removeprefix("in ")
    else:
        return None, ""
    labels = clean_labels(given.name, raw, exact=not given.from_file)
    if labels is not None and len(labels) != rows:
        raise InputError(
            f"{given.name}: there are {len(labels)} labels for {rows} rows; give one label per row"
        )
    return labels, "" if labels is None else origin


def _columns(roles: Roles, categories: tuple[tuple[str, ...], ...] = ()) -> Columns:
    if not roles.features:
        raise InputError(
            f"{roles.given.name} has no column of features ({summary.describe(roles, '')}); "
            "check its separator, or keep columns of numbers with --id none"
        )
    headings = tuple(column.heading for column in roles.features)
    label = roles.labels[0] if len(roles.labels) == 1 else None
    return Columns(
        width=sum(len(each) or 1 for each in categories) or len(headings),
        headings=headings if any(headings) else (),
        categories=categories if any(categories) else (),
        label_heading=label.heading if label else "",
        id_heading=roles.id.heading if roles.id else "",
        left_out=tuple(column.heading for column in roles.left_out),
        count=len(roles.table.columns),
        places=tuple(column.place for column in roles.features),
        label_place=label.place if label else None,
        id_place=roles.id.place if roles.id else None,
    )


def _domain(roles: Roles, columns: Columns) -> Domain:
    labels, origin = _labels(roles)
    return Domain(
        roles.given.name,
        read_only(values.matrix(roles, columns)),
        labels,
        columns,
        ids=values.ids_of(roles),
        roles=summary.describe(roles, origin),
        exact_labels=not roles.given.from_file,
    )
