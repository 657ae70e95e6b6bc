"""The colours and markers of methods, classes and domains.

The palettes survive colour blindness, and a marker repeats what a colour says, for grey print.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from dasuite.declarations import as_words
from dasuite.report.grid import Grid

Style: TypeAlias = dict[str, Any]  # the keywords of matplotlib's `plot`
Styles: TypeAlias = Mapping[str, Style]  # by the title of a method's line

# Okabe and Ito's colours, with grey for their yellow, which is faint on white.
METHOD_COLOURS = as_words("#0072B2, #D55E00, #009E73, #CC79A7, #E69F00, #56B4E9, #000000, #999999")
# The ten colours of Petroff (2021).
CLASS_COLOURS = as_words(
    "#3F90DA, #FFA90E, #BD1F01, #94A4A2, #832DB6, #A96B59, #E76300, #B9AC70, #717581, #92DADD"
)
# Their number shares no factor with either palette's, so every pair is used before one repeats.
MARKERS = "os^DvPX<>"
DASHES = ("-", "--", "-.")
MAX_CLASSES = len(CLASS_COLOURS) * len(MARKERS)


def nth_style(index: int, colours: Sequence[Any]) -> Style:
    return {"color": colours[index % len(colours)], "marker": MARKERS[index % len(MARKERS)]}


def method_styles(grids: Sequence[Grid]) -> dict[str, Style]:
    """A style for each line's title, in the order in which they were swept."""
    # The many points of a search come last, so that they do not use up the plainest styles.
    lines = sorted((line for grid in grids for line in grid.lines), key=lambda x: bool(x.point))
    return {
        title: nth_style(index, METHOD_COLOURS)
        | {"linestyle": DASHES[index // len(METHOD_COLOURS) % len(DASHES)]}
        for index, title in enumerate(dict.fromkeys(line.title for line in lines))
    }
