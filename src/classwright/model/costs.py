"""A table of costs: first column the true class, one more column for each decided class."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from classwright.arrays import Floats
from classwright.errors import InputError
from classwright.table.cells import as_text
from classwright.table.reading import read_table
from classwright.table.spelling import ClassFinder, cell_text
from classwright.table.structure import settled_numbers
from classwright.table.table import Table
from classwright.wording import listed, quoted

_FORM = "Its first column names the true class, and it has one more column for each decided class."


def read_costs(source: Any, classes: Sequence[str]) -> Floats:
    """(true, decided) from a file, a frame, or a mapping {true: {decided: cost}}."""
    if isinstance(source, Mapping):
        source = _frame(source)
    # Classes such as 0 and 1 make the header look like a row of numbers, unless its spellings are expected.
    spellings = [name.removesuffix(".0") + ending for name in classes for ending in ("", ".0")]
    table = read_table(source, expected=spellings)
    names = table.frame.columns
    if len(names) != len(classes) + 1:
        raise InputError(
            f"{table.name} (--costs) has {len(names)} columns; "
            f"{len(classes)} classes need {len(classes) + 1}. {_FORM}"
        )
    true = _places(as_text(table.frame[:, 0]).fill_null("").to_list(), classes, table.name, "row")
    # The reader tells two like names apart by a suffix, as in the header `true,false,true`.
    header = [names[0] if name == f"{names[0]}_2" and name not in classes else name for name in names[1:]]
    decided = _places(header, classes, table.name, "column")
    costs = np.empty((len(classes), len(classes)))
    costs[np.ix_(true, decided)] = _numbers(table)
    if (costs == costs[:, :1]).all():
        raise InputError(f"{table.name} (--costs) gives every decision the same cost. Make errors cost more.")
    return costs


def _frame(costs: Mapping[object, Any]) -> pl.DataFrame:
    if not all(isinstance(row, Mapping) for row in costs.values()):
        raise InputError(
            "--costs takes a table, or a mapping of the form {true class: {decided class: cost}}."
        )
    rows = [
        {"(true class)": cell_text(true)}
        | {str(cell_text(name)): cell_text(cost) for name, cost in row.items()}
        for true, row in costs.items()
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def _places(names: Sequence[str], classes: Sequence[str], where: str, line: str) -> list[int]:
    find, places = ClassFinder(classes), []
    for name in names:
        place = find(name)
        if place is None or place in places:
            fault = f"is none of the classes {listed(classes)}" if place is None else "repeats a class"
            raise InputError(f"{where} (--costs): the {line} {quoted(name)} {fault}. {_FORM}")
        places.append(place)
    if absent := [name for place, name in enumerate(classes) if place not in places]:
        raise InputError(f"{where} (--costs) has no {line} for {listed(absent)}. {_FORM}")
    return places


def _numbers(table: Table) -> Floats:
    """All the costs are read as one column, so that they share one decimal mark."""
    names = table.frame.columns[1:]
    cells = pl.concat([as_text(table.frame[name]) for name in names]).alias("cost")
    stacked = replace(table, row_numbers=np.tile(table.row_numbers, len(names)))
    costs = settled_numbers(stacked, cells).reshape(len(names), -1).T
    if not np.isfinite(costs).all():
        row, column = np.argwhere(~np.isfinite(costs))[0]
        raise InputError(
            f"{table.where(row)} (--costs) has no number under {quoted(names[column])}. "
            "Give every cost, and 0 where a decision costs nothing."
        )
    return costs
