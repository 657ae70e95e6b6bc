"""What `dasuite data inspect` shows: each column's role, and its values in each domain."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dasuite.data.assembly import Item, decide_roles, require_named_columns, with_matrices
from dasuite.data.cells import Column
from dasuite.data.contents import Input
from dasuite.data.domain import Domain
from dasuite.data.matrices import from_variables
from dasuite.data.roles import Roles, TableRoles
from dasuite.errors import some


class Inspection(NamedTuple):
    tables: list[tuple[list[str], list[list[str]]]]  # each with its headings, and a line per column
    remarks: list[str]


def inspect_domains(given: Sequence[Item]) -> Inspection:
    require_named_columns([item for item in given if isinstance(item, Input)])
    items = with_matrices(given, from_variables)
    decided = decide_roles(items)
    remarks = [
        f"{item.name}: {item.rows} rows; {item.roles or f'{item.width} features'}"
        for item in items
        if isinstance(item, Domain)
    ]
    questions = [each for roles in decided for each in (*roles.questions, *roles.unshared)]
    remarks += dict.fromkeys(f"Question: {question}" for question in questions)
    return Inspection(
        list(map(_table, decided)), remarks + ([] if questions else ["No questions."])
    )


def _table(roles: Roles) -> tuple[list[str], list[list[str]]]:
    lines = []
    for own in roles.tables:
        matched = () if own is roles.source else set(own.partners.values())
        for column in (column for column in own.table.columns if column not in matched):
            found = [column if x is own else x.partners.get(column) for x in roles.tables]
            name = " ".join(column.heading.split()) or column.title
            lines.append([name, *_role(roles, own, column), *map(_summary, found)])
    names = [f"{own.given.name} ({len(own.table.lines)} rows)" for own in roles.tables]
    return ["Column", "Role", "Reason", *names], lines


def _role(roles: Roles, own: TableRoles, column: Column) -> tuple[str, str]:
    if column in own.label_columns:
        return "label", "as asked" if own.given.options.labels else roles.label_reason
    if column in roles.candidates or any(x.column == column.name for x in roles.questions):
        return "in doubt", "see the questions"
    if column in own.left_out:
        return "id" if column is own.id else "left out", own.left_out[column]
    kind = "categories" if column.is_text else "numbers"
    return "feature", f"{kind}, kept as asked" if column in roles.kept else kind


def _summary(column: Column | None) -> str:
    if not column or column.is_empty:
        return "empty" if column else "absent"
    if column.is_text:
        commonest = [cell[:20] for cell, _ in Counter(column.values.tolist()).most_common(4)]
        text = f"{column.distinct} different: {some(commonest, 3)}"
    else:
        numbers = column.values[np.isfinite(column.values)]
        ends = f"{numbers.min():.6g} to {numbers.max():.6g}" if len(numbers) else "no numbers"
        text = f"{ends} {column.unit}".rstrip(" :")
    return f"{text}; {column.gaps.sum()} missing" if column.gaps.any() else text
