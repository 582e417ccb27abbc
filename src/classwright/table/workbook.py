"""Sheets of xlsx, xls and ods workbooks."""

import io
from collections.abc import Sequence
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from classwright.errors import InputError
from classwright.table.footer import TAIL_ROWS, count_footer
from classwright.table.frames import python_series
from classwright.table.layout import HEAD_ROWS, Row, filled, find_layout
from classwright.table.options import ReadOptions
from classwright.table.spelling import cell_text, header_key
from classwright.table.table import Table, numbered
from classwright.table.trimming import trimmed
from classwright.wording import listed, quoted


def read_workbook(data: bytes, name: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet, others = _choose_sheet(book, name, options.sheet, {header_key(column) for column in expected})
        cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
        first_row = cells.start[0] + 1 if cells.start else 1
        rows = cells.to_python()
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be opened as a workbook ({error}). Save it as xlsx or CSV, with no password."
        ) from None
    numbers = numbered(len(rows), first_row)
    depth = HEAD_ROWS + (options.header_row if isinstance(options.header_row, int) else 0)
    layout = find_layout(_texts(rows[:depth]), numbers[:depth].tolist(), name, options, expected)
    rows = rows[layout.start :]
    footer, said = count_footer(_texts(rows[-TAIL_ROWS:]), len(layout.names))
    rows = rows[: len(rows) - footer]
    frame = pl.DataFrame(
        [
            python_series([_cell(row[j]) for row in rows]).alias(column)
            for j, column in enumerate(layout.names)
        ]
    )
    chosen = [f"Read the sheet {quoted(sheet)}, not {listed(others)} (see --sheet)."] if others else []
    notes = (*chosen, *layout.notes, *said)
    table = Table(frame, name, numbers[layout.start :][: len(rows)], "row", notes, options, typed=False)
    return trimmed(table, layout)


def _cell(value: Any) -> Any:
    """A sheet has no whole numbers of its own, and no empty cell but the empty text."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return None if value == "" else value


def _texts(rows: list[list[Any]]) -> list[Row]:
    return [[cell_text(cell) or "" for cell in row] for row in rows]


def _choose_sheet(
    book: CalamineWorkbook, name: str, asked: str | int | None, expected: set[str]
) -> tuple[str, list[str]]:
    """The sheet to read, and those passed over unasked."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if asked is not None:
        known = {str(i + 1): n for i, n in enumerate(names)} | {header_key(n): n for n in names}
        if header_key(str(asked)) not in known:
            raise InputError(
                f"{name} has no sheet {quoted(str(asked))}. Give --sheet one of {listed(names, 30)}."
            )
        return known[header_key(str(asked))], []
    names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or names
    if not names:
        raise InputError(f"{name} has no sheet with cells. Give a workbook that holds a table.")

    def fitness(sheet: str) -> tuple[int, int]:
        """How many expected names its header has, and its size. A sheet of descriptions has them below."""
        cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
        head = _texts(cells.to_python(nrows=HEAD_ROWS))
        if not any(map(filled, head)):
            return 0, 0
        header = find_layout(head, range(len(head)), name, ReadOptions(), list(expected)).names
        return len(expected & set(map(header_key, header))), cells.height * cells.width

    if len(names) == 1:
        return names[0], []
    scores = {sheet: fitness(sheet) for sheet in names}
    hits, size = max(scores.values())
    best = next(sheet for sheet in names if scores[sheet][0] == hits and 4 * scores[sheet][1] >= size)
    return best, [sheet for sheet in names if sheet != best and scores[sheet][1]]
