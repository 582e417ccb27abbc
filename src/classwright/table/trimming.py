"""Rows and columns inside a table that hold no data."""

from dataclasses import replace

import numpy as np
import polars as pl

from classwright.arrays import Integers
from classwright.table.layout import Layout
from classwright.table.table import Table
from classwright.wording import counted


def trimmed(table: Table, layout: Layout) -> Table:
    """Without empty rows and repeats of the header, and with its unnamed columns marked.

    In a table of one column, an empty row is a missing cell, and the column's name may be a level.
    """
    table = replace(table, unnamed=tuple(layout.unnamed))
    patterns = {"empty row": [""] * len(layout.names), "repeated header row": layout.header}
    for what, cells in patterns.items():
        if len(cells) > 1 and len(rows := _rows_equal_to(table.frame, cells)):
            kept = np.delete(np.arange(len(table)), rows)
            note = f"Skipped {counted(len(rows), what)}, from {table.unit} {table.row_numbers[rows[0]]}."
            table = replace(
                table,
                frame=table.frame[kept],
                row_numbers=table.row_numbers[kept],
                notes=(*table.notes, note),
            )
    return table


def _rows_equal_to(frame: pl.DataFrame, cells: list[str]) -> Integers:
    rows = np.arange(frame.height)
    for name, cell in zip(frame.columns, cells, strict=True):
        column = frame[name] if len(rows) == frame.height else frame[name].gather(rows)
        if column.dtype != pl.String:
            same = column.is_null() & (not cell.strip())
        elif cell.strip():  # the header of a file that was appended may keep its BOM
            same = column.eq_missing(cell) | column.eq_missing("\ufeff" + cell)
        else:
            same = column.is_null() | column.eq_missing(" ")
        rows = rows[same.to_numpy()]
        if not len(rows):
            break
    return rows


def without_empty_columns(table: Table) -> Table:
    """Only a whole table can show that a column without a name has no cells either."""
    empty = [name for name in table.unnamed if table.frame[name].null_count() == len(table)]
    if not empty or len(empty) == table.frame.width:
        return table
    note = f"Skipped {counted(len(empty), 'empty column')}."
    return replace(table, frame=table.frame.drop(empty), notes=(*table.notes, note))
