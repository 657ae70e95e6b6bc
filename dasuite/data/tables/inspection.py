"""What became of a table's columns, in words: for the header of a run, and for `data inspect`."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from dasuite.data.domain import by_reason, shortened
from dasuite.data.inputs import Input
from dasuite.data.labels import MISSING
from dasuite.data.tables.columns import Column
from dasuite.data.tables.fit import Fit, Roles
from dasuite.data.tables.schema import Schema, unknown_categories
from dasuite.errors import some


def describe(own: Roles) -> str:
    """A table's roles in one line."""
    given = own.given
    parts = [f"sheet '{given.table.sheet}'"] if given.table.sheet else []
    if own.labels is None:
        parts.append("no labels")
    elif given.labels is None:
        parts.append(f"labels {_titles(own.label_columns)}")
    else:
        file = given.labels
        parts.append(f"labels from {file.name}" if isinstance(file, Input) else "labels as given")
    if own.id:
        parts.append(f"id {own.id.title}")
    noun = "feature" if len(own.features) == 1 else "features"
    parts.append(f"{len(own.features)} {noun} {_titles(own.features)}")
    if texts := [column for column in own.features if column in own.texts]:
        parts.append(f"text in {_titles(texts)}")
    if encoded := [column for column in own.features if column.is_text and column not in texts]:
        parts.append(f"categories in {_titles(encoded)}")
    if left_out := {
        x.heading or x.title: reason for x, reason in own.left_out.items() if x is not own.id
    }:
        parts.append(f"left out {by_reason(left_out)}")
    return "; ".join(parts)


def notes_on(own: Roles, schema: Schema) -> Iterator[str]:
    name, table = own.given.name, own.given.table
    if table.skipped:
        unit = table.frame.index.name
        yield f"{name}: skipped {unit}(s) {some(table.skipped)}, which hold no sample"
    for column in own.label_columns:
        if column.is_written and (marks := MISSING.intersection(column.cells[column.gaps]) - {""}):
            remedy = "if it is a class, add --missing none"
            yield f"{name}: {some(sorted(marks))} is read as no label; {remedy}"
    for column, known in zip(own.features, schema.categories, strict=False):
        if known and (unknown := sorted(unknown_categories(column, known))):
            yield f"{name}: {column.title} has {some(unknown)}, which no source has"


def _titles(columns: Sequence[Column]) -> str:
    return shortened([column.title for column in columns])


def column_lines(fit: Fit) -> list[list[str]]:
    """A line of headings, and then each column's role and its values in each table."""
    names = [f"{own.given.name} ({len(own.given.file_rows)} rows)" for own in fit.tables]
    lines = [["Column", "Role", "Reason", *names]]
    for own in fit.tables:
        matched = () if own is fit.tables[0] else set(own.partners.values())
        for column in (column for column in own.given.columns if column not in matched):
            found = [column if x is own else x.partners.get(column) for x in fit.tables]
            name = " ".join(column.heading.split()) or column.title
            lines.append([name, *_role(fit, own, column), *map(_summary, found)])
    return lines


def _role(fit: Fit, own: Roles, column: Column) -> tuple[str, str]:
    if column in fit.label.candidates or any(x.column == column.name for x in fit.questions):
        return "in doubt", "see the questions"
    if column in own.label_columns:
        return "label", fit.label.reason
    if column in own.left_out:
        return "id" if column is own.id else "left out", own.left_out[column]
    if column in own.texts:
        return "feature", "text"
    return "feature", "categories" if column.is_text else "numbers"


def _summary(column: Column | None) -> str:
    if not column or column.gaps.all():
        return "empty" if column else "absent"
    if column.is_text or np.isinf(column.values).any():
        commonest = [cell[:20] for cell, _ in Counter(column.text[~column.gaps]).most_common(4)]
        text = f"{column.distinct} different: {some(commonest, 3)}"
    else:
        text = f"{column.values.min():.6g} to {column.values.max():.6g} {column.unit}".rstrip(" :")
    return f"{text}; {column.gaps.sum()} missing" if column.gaps.any() else text
