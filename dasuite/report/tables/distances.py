"""How far apart the domains are, before adaptation and in each method's embedding."""

from collections.abc import Iterator

from dasuite.report import wording
from dasuite.report.grid import Grid, Line, Measure, Score, mean_of
from dasuite.report.table import Cell, Table, cells, transposed

# For each field of a `View`: its heading, its decimals and what it means.
DISTANCES = {
    "proxy_a_distance": (
        "Proxy A-distance",
        2,
        "how well a cross-validated linear classifier tells the domains apart, from 0 (by chance) "
        "to 2 (without error).",
    ),
    "mmd": (
        "MMD",
        3,
        "the maximum mean discrepancy, with a Gaussian kernel as wide as the median distance "
        "between rows. Lower is closer.",
    ),
}
ZSCORE_NOTE = (
    "zscore centres each domain, which leaves this measure little to see; the step joint does not."
)


def distance_tables(grid: Grid) -> Iterator[Table]:
    """For each distance, the features and then each method's embedding, by tasks."""
    for field, (heading, decimals, meaning) in DISTANCES.items():
        # Every method starts from the same features, but some may have been swept without views.
        starts = transposed(grid.scores(line, _distance("before", field)) for line in grid.ranked)
        before = [max(column, key=_is_figure) for column in starts[:-1]]
        if not any(map(_is_figure, before)):
            continue
        figures, left_out = [("Before adaptation", [*before, mean_of(before)])], []
        for line in grid.ranked:
            if any(map(_is_figure, after := grid.scores(line, _distance("after", field)))):
                figures.append((line.title, after))
            else:
                left_out.append(line)
        notes = [f"{heading}: {meaning}", *_notes_on_left_out(left_out)]
        if "zscore" in grid.first.protocol.preprocess:
            notes.append(ZSCORE_NOTE)
        body = ([name, *cells(own, grid.options, decimals)] for name, own in figures)
        lines: list[list[Cell]] = [["Method", *grid.headings], *body]
        yield Table(
            f"{field}-{grid.name}",
            grid.caption(f"{heading} between the domains before and after adaptation"),
            lines if len(grid.tasks) > 1 else [line[:-1] for line in lines],
            notes + wording.method_notes(grid.records),
        )


def _distance(stage: str, field: str) -> Measure:
    return lambda record: getattr(getattr(record, stage), field, None)


def _is_figure(figure: Score | str) -> bool:
    return isinstance(figure, Score)


def _notes_on_left_out(lines: list[Line]) -> Iterator[str]:
    measured = [line.title for line in lines if any(record.before for record in line.records)]
    if measured:
        yield f"No embedding to measure: {', '.join(measured)}."
    if others := [line.title for line in lines if line.title not in measured]:
        yield f"Not measured, for lack of `dasuite sweep --embeddings`: {', '.join(others)}."
