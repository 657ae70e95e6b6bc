"""A table's roles in one line, for the header of a run."""

from collections.abc import Sequence

from dasuite.data.contents import Column
from dasuite.data.roles.tables import Roles

MOST_SHOWN = 12


def describe(roles: Roles, labels: str) -> str:
    """`labels` says where they are from, or is empty if there are none."""
    encoded = [column for column in roles.features if column.is_text]
    count = len(roles.features)
    others = {column: why for column, why in roles.left_out.items() if column is not roles.id}
    left_out = ", ".join(
        f"{titles([each for each, why in others.items() if why == reason], None)} ({reason})"
        for reason in dict.fromkeys(others.values())
    )
    parts = [
        roles.table.sheet and f"sheet '{roles.table.sheet}'",
        f"labels {labels}" if labels else "no labels",
        roles.id and f"id {roles.id.title}",
        f"{count} feature{'s' * (count != 1)} {titles(roles.features)}",
        encoded and f"categories in {titles(encoded)}",
        left_out and f"left out {left_out}",
    ]
    return "; ".join(part for part in parts if isinstance(part, str) and part)


def titles(columns: Sequence[Column], most: int | None = MOST_SHOWN) -> str:
    """All of them, or only the ends of a long list."""
    first, last = columns[0], columns[-1]
    if not first.heading and last.place - first.place == len(columns) - 1 > 0:
        return f"in columns {first.place + 1} to {last.place + 1}"
    names = [column.title for column in columns]
    return ", ".join([*names[:3], "...", *names[-2:]] if most and len(names) > most else names)
