"""One row as a model's inputs, without Polars. It gives what `convert` gives for a table of that one row."""

import math
import re
from collections.abc import Mapping, Sequence, Sized
from datetime import date, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from classwright.arrays import Floats
from classwright.errors import InputError
from classwright.table.conventions import CONVENTIONS, changed, customary, shown, unsettled
from classwright.table.dates import days_since_1970, parse_date
from classwright.table.examples import UNKNOWN_LEVEL
from classwright.table.levels import level_finder
from classwright.table.numbers import code_values, parse_number, unit_pattern
from classwright.table.schema import Column, Convention, Schema
from classwright.table.spelling import (
    NO_VALUE,
    cell_text,
    header_key,
    name_key,
)
from classwright.wording import listed, quoted

NAN = math.nan
_ABSENT = object()


def missing_numbers(column: Column) -> tuple[float, ...]:
    """The values of a number or date column, such as -999, that stand for a missing cell."""
    if column.kind == "number":
        return code_values(column.missing)
    days = (parse_date(code, column.date_format)[0] for code in column.missing)
    return tuple(day for day in days if not math.isnan(day))


def warning(column: Column, cell: str) -> str:
    if column.kind == "category":
        return f"{column.name}: {quoted(cell.strip())} is a new category, treated as unknown"
    return f"{column.name}: {quoted(cell.strip())} is not a {column.kind}, treated as missing"


def absent_columns(where: str, names: Sequence[str]) -> InputError:
    return InputError(
        f"{where} lacks the column{'s' * (len(names) > 1)} {listed(names, 20)}, which the model needs. "
        "Add each under that name; its cells may be empty."
    )


class RowConverter:
    """Build it once for a model and call it for each row. `used` are the indices of the inputs needed."""

    def __init__(self, schema: Schema, used: Sequence[int] | None = None) -> None:
        columns = schema.input_columns
        self._width = len(columns)
        self._names = {column.name for column in schema.columns}
        self._steps = [
            (i, column, level_finder(column) if column.kind == "category" else None, missing_numbers(column))
            for i in (range(len(columns)) if used is None else sorted(used))
            for column in [columns[i]]
        ]

    def __call__(self, row: Mapping[str, Any]) -> tuple[Floats, str]:
        """The values, of shape (1, inputs), and the row's warnings."""
        if not hasattr(row, "items"):
            raise InputError(f"A row must map column names to values; got {type(row).__name__}.")
        values = [NAN] * self._width
        warnings: list[str] = []
        evidence: list[tuple[Column, Convention | None]] = []
        doubts = []
        for i, column, levels, codes in self._steps:
            cell = row.get(column.name, _ABSENT)
            if cell is _ABSENT:
                return self(self._renamed(row))
            if levels is not None:
                text = cell if type(cell) is str else _text(column, cell)
                values[i] = levels(text)
                if values[i] == UNKNOWN_LEVEL:
                    warnings.append(warning(column, text))
                continue
            value = float(cell) if type(cell) is float and column.kind == "number" else _typed(column, cell)
            if value is None:
                text = _text(column, cell)
                bare = re.sub(unit_pattern(column.unit), "", text) if column.unit else text
                if (key := name_key(bare)) in NO_VALUE or key in map(name_key, column.missing):
                    continue
                pair = parse_number(bare) if column.kind == "number" else parse_date(text, column.date_format)
                first, second = (not math.isnan(reading) for reading in pair)
                evidence.append((column, shown(str(column.kind), (first, second))))
                if not (first or second):
                    warnings.append(warning(column, text))
                elif first and second and pair[0] != pair[1]:
                    doubts.append((i, column, text, pair, codes))
                value = pair[0] if first else pair[1]
            values[i] = NAN if value in codes else value
        for i, column, text, pair, codes in doubts:
            kind = str(column.kind)
            convention = changed(evidence, kind) or column.convention or customary(kind, text, None)
            if convention is None:
                raise unsettled(kind, column.name, text, "The row")
            value = pair[CONVENTIONS[kind].index(convention)]
            values[i] = NAN if value in codes else value
        return np.array([values]), "; ".join(warnings)

    def _renamed(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """The row under the model's own spelling of the names."""
        by_key = {header_key(str(name)): cell for name, cell in row.items() if name not in self._names}
        names = [column.name for _, column, _, _ in self._steps]
        if absent := [name for name in names if name not in row and header_key(name) not in by_key]:
            raise absent_columns("The row", absent)
        return {name: row[name] if name in row else by_key[header_key(name)] for name in names}


def _text(column: Column, cell: object) -> str:
    if isinstance(cell, Sized) and not isinstance(cell, str | bytes):
        raise InputError(
            f"The column {quoted(column.name)} takes a single value; got a {type(cell).__name__}."
        )
    return cell_text(cell) or ""


def _typed(column: Column, cell: object) -> float | None:
    """The value of a cell that needs no parsing."""
    if column.kind == "date":
        return days_since_1970(cell) if isinstance(cell, date) and cell == cell else None
    if isinstance(cell, int):
        return float(cell) if abs(cell) < 1e308 else math.inf if cell > 0 else -math.inf
    if isinstance(cell, timedelta):
        return cell / timedelta(days=1)
    return float(cell) if isinstance(cell, Real | Decimal) else None
