"""A file of one text a line, whose commas and spaces separate nothing."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import pandas as pd

from dasuite.data.csv_text import GUARDED
from dasuite.data.inputs import Table
from dasuite.data.readers import Request
from dasuite.data.readers.frames import text_table
from dasuite.data.tables.thresholds import FEWEST_ROWS
from dasuite.data.text.texts import WORD, is_sentence

SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 1000
NEARLY_ALL = 0.9
NO_SEPARATOR = "\x1f"
HEADING = re.compile(r"\w+([ .-]\w+){0,2}")


def holds_texts(request: Request) -> bool:
    """Whether the lines are sentences, and nothing divides them into columns."""
    with request.open() as stream:
        lines = list(islice(filter(str.strip, stream), SAMPLE_LINES))
    is_expected = bool(request.options.text or request.model.texts)
    if not lines or not (is_expected or 2 * sum(map(_is_prose, lines)) > len(lines)):
        return False
    if 2 * sum("\t" in line for line in lines) > len(lines):
        return False
    # Even widths show nothing under a single heading, or in a few lines that should be texts.
    is_one_column = re.fullmatch(r"\w+\s*", lines[0]) or (is_expected and len(lines) < FEWEST_ROWS)
    for separator in "\t;|, ":
        spaced = [" ".join(line.split()) for line in lines] if separator == " " else lines
        rows = list(csv.reader(spaced, delimiter=separator))
        later = rows[len(rows) // 2 :]  # beneath any title
        # In a sentence a space follows a comma, and the numbers of both vary.
        unspaced = sum(any(not cell.startswith(" ") for cell in row[1:]) for row in later)
        ((width, count),) = Counter(map(len, later)).most_common(1)
        if separator != " " and unspaced >= NEARLY_ALL * len(later):
            return False
        if width > 1 and count >= NEARLY_ALL * len(later) and not is_one_column:
            return False
    return True


def _is_prose(line: str) -> bool:
    line = line[:SAMPLE_CHARACTERS]
    words = WORD.findall(line)
    return is_sentence(line) and 2 * sum(word[0].isalpha() for word in words) > len(words)


def read(request: Request) -> Iterator[Table]:
    """Only a .csv file has quotes around its texts, or a heading unless the user says so."""
    with request.open() as stream:
        lines = list(stream)
    texts = [line for line in lines if line.strip()]
    is_csv = request.suffix == ".csv"
    if is_csv:
        with suppress(csv.Error):  # Quotes that break the rules of CSV are part of the texts.
            rows = csv.reader(lines, delimiter=NO_SEPARATOR, strict=True)
            texts = [" ".join(row) for row in rows if row]
    cells = pd.Series(texts).str.strip()
    if is_csv:
        cells = cells.str.replace(GUARDED, r"\1", regex=True)
    heading, header = cells.iloc[0], request.options.header
    if header == "yes" or (header is None and is_csv and HEADING.fullmatch(heading)):
        cells = cells.iloc[1:]
    else:
        heading = ""
    yield text_table(request.name, cells.tolist(), heading)
