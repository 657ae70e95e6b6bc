"""The size of a figure's text, by which room is made for it. Lengths are in inches."""

from collections.abc import Iterable
from functools import cache
from math import ceil
from textwrap import fill

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

NORMAL, SMALL, SMALLEST = 8, 7, 6  # sizes of type, in points
POINT = 1 / 72
LINE_SPACING = 1.25


def text_width(texts: Iterable[str], size: float = NORMAL) -> float:
    """The width of the longest line in any of the texts."""
    return max((_line_width(line, size) for text in texts for line in text.split("\n")), default=0)


def text_height(texts: Iterable[str], size: float = NORMAL) -> float:
    """The height of the tallest of the texts."""
    return max((len(text.splitlines()) for text in texts), default=0) * size * LINE_SPACING * POINT


def folded(text: str, width: float, size: float = NORMAL) -> str:
    """The text in lines that are no longer than `width`, with its arrows typeset."""
    text = arrows(text)
    whole = text_width([text], size)
    if whole <= width:
        return text
    for characters in range(ceil(len(text) * width / whole) + 2, 1, -1):
        lines = fill(text, characters)
        if text_width([lines], size) <= width:
            return lines
    return fill(text, 1)


def arrows(text: str) -> str:
    return text.replace("->", "→")


@cache
def _line_width(line: str, size: float) -> float:
    font = FontProperties(size=size)
    width, _, _ = text_to_path.get_text_width_height_descent(line, font, ismath=False)
    return 1.02 * width * POINT  # Text comes out slightly wider when it is fitted to pixels.
