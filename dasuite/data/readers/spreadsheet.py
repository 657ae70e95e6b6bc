"""Excel and OpenDocument workbooks. A sheet is read as the CSV file that it would be saved as."""

import csv
from collections.abc import Iterator
from io import StringIO
from typing import Any

from python_calamine import CalamineWorkbook, CellError, SheetVisibleEnum

from dasuite.data.inputs import Table
from dasuite.data.readers import Request
from dasuite.data.readers.delimited import read_table
from dasuite.data.tables.headings import match, words
from dasuite.data.tables.questions import how_to_name
from dasuite.errors import InputError, some, unknown

FEWEST_NUMBERS = 4  # a sheet with fewer holds notes


def read(request: Request) -> Iterator[Table]:
    with CalamineWorkbook.from_path(request.path) as book:
        shown = [x.name for x in book.sheets_metadata if x.visible == SheetVisibleEnum.Visible]
        names = _wanted_sheets(book.sheet_names if request.options.features else shown, request)
        if not names:
            raise InputError(
                f"{request.name}: {unknown('sheet', request.options.features, book.sheet_names)}"
            )
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                skip_empty_area=False, preserve_errors=True
            )
            for name in names
        }
    filled = [name for name in names if sheets[name]] or names[:1]
    tables = [name for name in filled if _holds_numbers(sheets[name])] or filled
    if len(tables) > 1:
        raise InputError(
            f"{request.name} has several sheets of data ({some(tables, 10)}); "
            f"name one {how_to_name('features', request.side)}"
        )
    text = StringIO()
    decimal = request.options.decimal or "."
    csv.writer(text).writerows([_written(x, decimal) for x in row] for row in sheets[tables[0]])
    sheet = tables[0] if len(book.sheet_names) > 1 else ""
    for table in read_table(request, lambda: StringIO(text.getvalue()), ","):
        yield table._replace(frame=table.frame.rename_axis("row"), sheet=sheet)


def _wanted_sheets(sheets: list[str], request: Request) -> list[str]:
    """The sheet that is named, or else one called `source` or `target`, or else all of them."""
    if request.options.features:
        return [sheets[at] for at in match([request.options.features], sheets).values()]
    return [sheet for sheet in sheets if words(sheet) == request.side] or sheets


def _holds_numbers(rows: list[list[Any]]) -> bool:
    return sum(isinstance(cell, int | float) for row in rows[:50] for cell in row) >= FEWEST_NUMBERS


def _written(cell: object, decimal: str) -> str:
    if isinstance(cell, CellError):
        return cell.value
    is_number = isinstance(cell, float)
    return repr(cell).removesuffix(".0").replace(".", decimal) if is_number else str(cell)
