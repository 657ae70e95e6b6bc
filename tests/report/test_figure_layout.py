"""No text of any figure overlaps another, leaves its panel or is too small to read."""

from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from drawings import along, packed, plot, view
from made_up import record

LONG = "_A label that goes on, with $5 & 10% of {more} to say"


def results(kind, methods, classes):
    labels = [LONG, *(f"method {number}" for number in range(1, methods))]
    if kind == "protocol":
        trials = {value: [value, value + 2] for value in (1, 2, 3, 50, 100)}
        return [each for label in labels for each in along("shots", trials, label)]
    if kind == "sensitivity":
        grid = {"penalty": [number / 7 for number in range(methods)]}
        return [record(LONG, each, params={"penalty": each}, grid=grid) for each in grid["penalty"]]
    fields = {
        "benchmark": "a benchmark whose name takes up more than one line of a column",
        "classes": [f"laptop_computer_{number}" for number in range(classes)],
        "packed_confusion": packed(np.eye(classes)),
        "before": view(range(classes)),
        "after": view(range(classes)),
    }
    return [
        record(label, 100.0 - place, f"the_source.csv->t{task}", iterations=[1.0, 9.0], **fields)
        for place, label in enumerate(labels)
        for task in range(5)
    ]


@pytest.fixture
def written(monkeypatch):
    """Each text that is drawn, with its box."""
    found, draw = {}, Text.draw

    def draw_and_note(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text():
            found[text] = text.get_window_extent(renderer).padded(-1)

    monkeypatch.setattr(Text, "draw", draw_and_note)
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: figure.draw_without_rendering())
    return found


@pytest.mark.parametrize("width", [3.2, 7])
@pytest.mark.parametrize(
    ("figure", "methods", "classes"),
    [
        *(
            (figure, methods, 2)
            for figure in (
                "iterations",
                "sensitivity",
                "protocol",
                "heatmap",
                "critical-difference",
            )
            for methods in (2, 23)
        ),
        ("iterations --per-task", 5, 2),
        *(
            (f"{kind} --no-titles", *sizes)
            for kind in ("embedding", "confusion")
            for sizes in [(23, 2), (5, 10), (2, 31)]
        ),
    ],
)
def test_every_text_can_be_read(written, figure, methods, classes, width):
    kind, *options = figure.split()
    plot(results(kind, methods, classes), kind, *options, "--width", width)
    assert len(written) > 5 and min(text.get_size() for text in written) >= 6
    clipped = [
        text
        for text, box in written.items()
        if not all(text.figure.bbox.contains(*corner) for corner in box.corners())
    ]
    assert not clipped
    assert not [(a, b) for a, b in combinations(written, 2) if written[a].overlaps(written[b])]
