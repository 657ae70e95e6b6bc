"""The colours and markers of methods, classes and domains.

The palettes survive colour blindness, and a marker repeats what a colour says, for grey print.
"""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from dasuite.report.sections import Section

Style: TypeAlias = dict[str, Any]  # the keywords of matplotlib's `plot`

# Okabe and Ito's colours, with grey for their yellow, which is faint on white.
METHOD_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7"),
    *("#E69F00", "#56B4E9", "#000000", "#999999"),
)
# The ten colours of Petroff (2021).
CLASS_COLOURS = (
    *("#3F90DA", "#FFA90E", "#BD1F01", "#94A4A2", "#832DB6"),
    *("#A96B59", "#E76300", "#B9AC70", "#717581", "#92DADD"),
)
# Their number shares no factor with either palette's, so every pair is used before one repeats.
MARKERS = "os^DvPX<>"
DASHES = ("-", "--", "-.")
MAX_CLASSES = len(CLASS_COLOURS) * len(MARKERS)

SOURCE: Style = {"color": "#0072B2", "marker": "o"}
TARGET: Style = {"color": "#E69F00", "marker": "^"}
NO_CLASS: Style = {"color": "#000000", "marker": "."}


def method_styles(*results: Iterable[Section]) -> dict[str, Style]:
    """A style for each label and each line's title, in the order in which they were swept."""
    titles = []
    for sections in results:
        lines = [line for section in sections for line in section.lines]
        # A grid's many points come last, so that they do not use up the plainest styles.
        titles += [line.records[0].name if line.point else line.title for line in lines]
        titles += [title for line in lines for title in (line.records[0].name, line.title)]
    return {
        title: _nth(index, METHOD_COLOURS)
        | {"linestyle": DASHES[index // len(METHOD_COLOURS) % len(DASHES)]}
        for index, title in enumerate(dict.fromkeys(titles))
    }


def graded_styles(count: int) -> list[Style]:
    """Styles from dark to light, for the values of a parameter. They are no method's colours."""
    colours = [to_hex(colour) for colour in colormaps["plasma"](np.linspace(0, 0.8, count))]
    return [_nth(index, colours) | {"linestyle": "-"} for index in range(count)]


def class_styles(names: Sequence[str]) -> dict[str, Style]:
    return {name: _nth(index, CLASS_COLOURS) for index, name in enumerate(names)}


def _nth(index: int, colours: Sequence[str]) -> Style:
    return {"color": colours[index % len(colours)], "marker": MARKERS[index % len(MARKERS)]}
