"""A training table becomes a schema and examples."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from classwright.arrays import Floats, Integers
from classwright.errors import InputError
from classwright.table.cells import floats, read_numbers
from classwright.table.compact import compacted
from classwright.table.conventions import agreed, customary, shown, unsettled
from classwright.table.examples import Examples
from classwright.table.frames import frame_table, python_series
from classwright.table.labels import choose_positive, learn_labels, lookalikes
from classwright.table.options import ColumnOptions, ReadOptions
from classwright.table.ordering import find_ties
from classwright.table.reading import AS_FOUND, joined, read_batches
from classwright.table.roles import Typed, left_out, type_column
from classwright.table.schema import Label, Schema, Target
from classwright.table.structure import read_weights
from classwright.table.table import Table
from classwright.wording import counted, quoted


@dataclass(frozen=True)
class Learned:
    schema: Schema
    examples: Examples  # the rows that have a class
    name: str  # of the table, for messages
    n_rows: int  # of the table
    rows: Integers  # (examples,), each one's position in the table
    row_numbers: Integers  # (examples,), each one's number in the file
    unit: str  # what those numbers count: "line" or "row"
    ids: pl.DataFrame  # the id and group columns, of every row
    notes: tuple[str, ...]
    missing: dict[str, int]  # cells per input, the unreadable ones included
    unreadable: dict[str, int]
    lookalikes: tuple[tuple[str, ...], ...]  # classes that may be one

    @property
    def unlabelled(self) -> int:
        return self.n_rows - len(self.rows)


def learn(source: Any, columns: ColumnOptions, reading: ReadOptions = AS_FOUND) -> Learned:
    """`source` is as for `read_table`. Without a target there are no classes, and every label is 0."""
    named = [name for _, name in _named_columns(columns)]
    table = joined(compacted(read_batches(source, reading, named, whole=True), named), source)
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows. Give a table with one row per example.")
    asked = _asked_roles(table, columns)
    target, labels = Target("", ()), np.zeros(len(table), np.int64)
    if columns.target is not None:
        target, labels = learn_labels(table, columns.target, columns.positive)
    rows = np.flatnonzero(labels >= 0)
    others = [cells for cells in table.frame if asked.get(cells.name) != "target"]
    with _threads(len(table)) as pool:
        typed = list(pool.map(lambda cells: _typed(table, cells, asked.get(cells.name)), others))
    typed, unreadable, notes = _settle(table, typed)
    ties = find_ties(table, typed, columns, asked, rows, labels[rows])
    if len(rows) < len(table):
        notes.append(
            f"Left out {counted(len(table) - len(rows), 'row')} with no class in {quoted(target.name)}."
        )
    learned = _assembled(table, ties.typed, target, labels, unreadable, [*notes, *ties.notes])
    weights = None if columns.weight is None else read_weights(table, columns.weight, rows)
    examples = replace(
        learned.examples, weights=weights, groups=ties.groups, times=ties.times, gap=int(columns.gap)
    )
    return replace(learned, examples=examples)


def learn_typed(
    source: Any, classes: Sequence[Label], labels: Integers, categorical: Sequence[Any] = ()
) -> Learned:
    """For the estimator: a frame's types hold, no number is an id, and no group or time order is inferred.

    `categorical` marks more categories, by name, by position or as a mask.
    """
    table = source if isinstance(source, Table) else frame_table(source)
    header, chosen = table.frame.columns, np.asarray(categorical)
    if chosen.dtype.kind in "biu":
        try:
            categorical = np.array(header)[chosen].tolist()
        except IndexError:
            raise InputError(
                f"categorical_features must be names, positions or a mask of the {len(header)} columns."
            ) from None
    marked = {table.column(name, "categorical_features").name for name in categorical}
    typed = [
        type_column(table, cells, "category" if cells.name in marked else None, True) for cells in table.frame
    ]
    typed, unreadable, notes = _settle(table, typed)
    own = python_series(list(classes))
    own = own if own.dtype.is_numeric() or own.dtype == pl.Boolean else own.cast(pl.String)
    name = next(name for n in range(len(header) + 1) if table.find(name := "class" + "_" * n) is None)
    positive = choose_positive(own.to_list(), np.bincount(labels, minlength=len(classes)))
    target = Target(name, tuple(own.to_list()), str(own.dtype), positive)
    return _assembled(table, typed, target, np.asarray(labels, np.int64), unreadable, notes)


def _named_columns(columns: ColumnOptions) -> list[tuple[str, str]]:
    """Each option that names a column, with that name."""
    single = {
        "target": columns.target,
        "weight": columns.weight,
        "group": columns.group,
        "time": columns.time,
    }
    named = [(option, str(name)) for option, name in single.items() if name is not None]
    named = [pair for pair in named if pair not in (("group", "none"), ("time", "none"), ("time", "@row"))]
    return named + [
        (option, str(name))
        for option in ("ignore", "id", "category", "number")
        for name in getattr(columns, option)
    ]


def _asked_roles(table: Table, columns: ColumnOptions) -> dict[str, str]:
    asked: dict[str, str] = {}
    for option, name in _named_columns(columns):
        found = table.column(name, f"--{option}").name
        earlier = asked.setdefault(found, option)
        if earlier != option and (earlier not in ("group", "time") or option in ("group", "time")):
            raise InputError(
                f"The column {quoted(found)} is given to both --{earlier} and --{option}. Choose one."
            )
        if earlier != "time" or option in ("category", "number"):
            asked[found] = option
    for given in table.options.missing:
        if name := str(given).rpartition("=")[0]:
            table.column(name, "--missing")
    return asked


def _typed(table: Table, cells: pl.Series, asked: str | None) -> Typed:
    if asked == "ignore":
        return left_out(cells.name, "ignored", "--ignore names it")
    if asked == "id":
        return left_out(cells.name, "id", "--id names it")
    if asked == "weight":
        return left_out(cells.name, "weight", "it weighs the rows")
    if asked == "group":
        return left_out(cells.name, "group", "--group names it")
    if asked == "time":
        typed = type_column(table, cells)
        if typed.column.kind != "date" and not np.isnan(read_numbers(cells).first).all():
            return type_column(table, cells, "number")
        return typed
    return type_column(table, cells, "number" if asked == "number" else "category" if asked else None)


def _settle(table: Table, typed: list[Typed]) -> tuple[list[Typed], dict[str, int], list[str]]:
    """Give each column of numbers or dates its convention, and so its values."""
    seen = [shown(str(t.column.kind), t.readings.votes) if t.readings else None for t in typed]
    if table.separator and any(dtype.is_float() for dtype in table.frame.dtypes):
        seen.append(".")  # shown by a column that was made compact
    rest = {kind: agreed(kind, seen) for kind in ("number", "date")}
    settled, unreadable, notes = [], {}, []
    for item, own in zip(typed, seen, strict=False):
        column, readings, kind = item.column, item.readings, str(item.column.kind)
        if kind not in rest:
            settled.append(item)
            continue
        convention = (table.options.decimal_mark if kind == "number" else None) or own or rest[kind]
        if readings is None:
            compacted = table.separator and table.frame[column.name].dtype.is_float()
            settled.append(replace(item, column=replace(column, convention="." if compacted else convention)))
            continue
        if (row := readings.doubtful) is not None:
            cell = table.frame[column.name][row]
            if kind == "date" and 9 * min(readings.votes) > max(readings.votes):
                convention = None
            elif convention is None:
                convention = customary(kind, cell, table.separator, readings.bare)
                if "," in cell:
                    value = readings.under(convention)[row]
                    notes.append(
                        f"Read {quoted(cell)} in {quoted(column.name)} as {value:g} (see --decimal)."
                    )
            if convention is None:
                raise unsettled(kind, column.name, cell, table.where(row))
        if len(readings.unreadable):
            unreadable[column.name] = len(readings.unreadable)
        settled.append(Typed(replace(column, convention=convention), pl.Series(readings.under(convention))))
    return settled, unreadable, notes


def _assembled(
    table: Table,
    typed: list[Typed],
    target: Target,
    labels: Integers,
    unreadable: dict[str, int],
    notes: list[str],
) -> Learned:
    schema = Schema(tuple(item.column for item in typed), target, table.separator)
    inputs = [item.values for item in typed if item.column.kind and item.values is not None]
    if not inputs:
        reasons = (
            "; ".join(f"{quoted(c.name)}: {c.why}" for c in schema.columns[:8]) or "it has no other column"
        )
        raise InputError(
            f"{table.name} has no column to learn from ({reasons}). "
            "Add columns, or make one an input with --number or --category; or check --separator."
        )
    rows = np.flatnonzero(labels >= 0)
    values, blanks = _matrix(inputs, labels)
    names = [column.name for column in schema.input_columns]
    return Learned(
        schema,
        Examples(schema.inputs, values, labels[rows], len(target.classes)),
        table.name,
        len(table),
        rows,
        table.row_numbers[rows],
        table.unit,
        pl.DataFrame([table.frame[name] for name in schema.ids]),
        (*table.notes, *notes),
        {name: int(count) for name, count in zip(names, blanks, strict=True) if count},
        {name: count for name, count in unreadable.items() if name in names},
        lookalikes(target.classes),
    )


def _matrix(inputs: list[pl.Series], labels: Integers) -> tuple[Floats, Integers]:
    """The rows that have a class, in C order, and each input's count of missing cells."""
    values = np.empty((np.count_nonzero(labels >= 0), len(inputs)))
    step = max(4096, 500_000 // len(inputs))  # a slab that stays in the cache while it is turned
    labelled = labels >= 0
    before: Integers = np.cumsum(labelled) - labelled

    def fill(start: int) -> list[int]:
        slab = np.array([floats(cells.slice(start, step)) for cells in inputs])
        kept = labelled[start : start + step]
        slab = slab if kept.all() else slab[:, kept]
        values[before[start] : before[start] + slab.shape[1]] = slab.T
        return [int(np.count_nonzero(column)) for column in np.isnan(slab)]

    with _threads(len(labels)) as pool:
        return values, np.sum(list(pool.map(fill, range(0, len(labels), step))), axis=0)


def _threads(rows: int) -> ThreadPoolExecutor:
    """Polars works on one column with one core. On short columns threads would only contend for Python."""
    return ThreadPoolExecutor(min(4, pl.thread_pool_size()) if rows > 50_000 else 1)
