"""How far apart the domains are, before adaptation and in each method's embedding."""

from collections.abc import Iterator
from typing import NamedTuple

from dasuite.experiment.records import Record, View
from dasuite.report import wording
from dasuite.report.layout import TableOptions
from dasuite.report.render import Table
from dasuite.report.sections import Line, Score, Section, mean_of_tasks


class Distance(NamedTuple):
    field: str  # of a View
    heading: str
    decimals: int
    note: str


DISTANCES = (
    Distance(
        "proxy_a_distance",
        "Proxy A-distance",
        2,
        "Proxy A-distance: how well a cross-validated linear classifier tells the domains apart, "
        "from 0 (by chance) to 2 (without error).",
    ),
    Distance(
        "mmd",
        "MMD",
        3,
        "MMD: the maximum mean discrepancy, with a Gaussian kernel as wide as the median distance "
        "between rows. Lower is closer.",
    ),
)
ZSCORE_NOTE = (
    "zscore centres each domain, which leaves this measure little to see; the step joint does not."
)


def distance_tables(section: Section, options: TableOptions) -> Iterator[Table]:
    """For each distance, the features and then each method's embedding, by tasks."""
    for distance in DISTANCES:
        lines = section.ordered(options.metric)
        found = [_figures(line, section, "before", distance) for line in lines]
        # Every method starts from the same features, but some may have been swept without views.
        before = [max(own, key=_is_figure) for own in zip(*found, strict=True)]
        if not any(map(_is_figure, before)):
            continue
        figures, left_out = [("Before adaptation", before)], []
        for line in lines:
            if any(map(_is_figure, after := _figures(line, section, "after", distance))):
                figures.append((line.title, after))
            else:
                left_out.append(line)
        notes = [distance.note, *_notes_on_left_out(left_out)]
        if "zscore" in section.records[0].protocol.preprocess:
            notes.append(ZSCORE_NOTE)
        header = ["Method", *section.headings.values()]
        if len(section.tasks) > 1:
            header.append("Mean")
            figures = [(name, [*own, mean_of_tasks(own) or "n/a"]) for name, own in figures]
        yield Table(
            section.caption(f"{distance.heading} between the domains before and after adaptation"),
            header,
            [[name, *options.cells(own, distance.decimals)] for name, own in figures],
            notes=notes + wording.method_notes(section.records),
            name=f"{distance.field}-{section.benchmark}",
        )


def _figures(line: Line, section: Section, stage: str, distance: Distance) -> list[Score | str]:
    def measure(record: Record) -> float | None:
        view: View | None = getattr(record, stage)
        return getattr(view, distance.field) if view else None

    return [line.measured(task, measure) for task in section.tasks]


def _is_figure(figure: Score | str) -> bool:
    return isinstance(figure, Score)


def _notes_on_left_out(lines: list[Line]) -> Iterator[str]:
    measured = [line.title for line in lines if any(record.before for record in line.records)]
    if measured:
        yield f"No embedding to measure: {', '.join(measured)}."
    if others := [line.title for line in lines if line.title not in measured]:
        yield f"Not measured, for lack of `dasuite sweep --embeddings`: {', '.join(others)}."
