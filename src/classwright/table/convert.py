"""The one converter: any table to the inputs of a model, by the rules of its schema."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from classwright.arrays import Floats, Integers
from classwright.errors import InputError
from classwright.table.cells import Readings, as_text, distinct, read_dates, read_numbers, without_unit
from classwright.table.conventions import agreed, changed, customary, shown, unsettled
from classwright.table.examples import UNKNOWN_LEVEL, Examples
from classwright.table.labels import NO_CLASS, find_labels
from classwright.table.levels import level_finder
from classwright.table.row import absent_columns, warning
from classwright.table.schema import Column, Convention, Schema
from classwright.table.structure import group_codes, read_weights
from classwright.table.table import Table
from classwright.wording import counted, listed, quoted


@dataclass(frozen=True)
class Converted:
    values: Floats  # (rows, inputs); NaN in the inputs that were not asked for
    warnings: pl.Series  # "" for an ordinary row
    kept: pl.DataFrame  # the ids that the table has, and the columns to keep, untouched
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Labelled:
    values: Floats  # (rows, inputs), of every row
    examples: Examples | None  # the rows with a class, if any; one that training never saw is NEW_CLASS
    rows: Integers  # their positions in the table
    new_classes: dict[str, int]  # how many rows each has
    unlabelled: int
    kept: pl.DataFrame  # the ids, of every row
    notes: tuple[str, ...]


def convert(
    schema: Schema, table: Table, used: Sequence[int] | None = None, keep: Sequence[str] = ()
) -> Converted:
    """`used` are the indices of the inputs that are needed; by default all are."""
    inputs = schema.input_columns
    needed = {i: inputs[i] for i in (range(len(inputs)) if used is None else sorted(used))}
    cells = _matched(schema, table, needed)
    carried = [name for name in map(table.find, schema.ids) if name]
    carried += [table.column(name, "--keep").name for name in keep]
    by_input = np.full((len(inputs), len(table)), np.nan)
    warnings, evidence, doubts = [], [], []
    for i, column in needed.items():
        if column.kind == "category":
            by_input[i] = _levels(column, cells[i], table)
            odd = np.flatnonzero(by_input[i] == UNKNOWN_LEVEL)
        else:
            readings = _readings(column, cells[i], table)
            by_input[i], odd = readings.first, readings.unreadable
            evidence.append((column, seen := shown(str(column.kind), readings.votes)))
            if seen or readings.doubtful is not None:
                doubts.append((i, readings, seen))
        if len(odd):
            warnings.append(_warnings(column, cells[i], odd))
    for i, readings, seen in doubts:
        convention = _settled(needed[i], cells[i], readings, seen, evidence, schema, table)
        by_input[i] = readings.under(convention)
    kept = pl.DataFrame([table.frame[name] for name in dict.fromkeys(carried)])
    return Converted(np.ascontiguousarray(by_input.T), _joined(warnings, len(table)), kept, table.notes)


def _matched(schema: Schema, table: Table, needed: dict[int, Column]) -> dict[int, pl.Series]:
    """A loose spelling never stands in for a column that training knew by that very spelling."""
    names = {column.name for column in schema.columns} | {schema.target.name}
    found = {i: table.find(column.name) for i, column in needed.items()}
    absent = [
        needed[i].name
        for i, name in found.items()
        if name is None or (name != needed[i].name and name in names)
    ]
    if absent:
        error = absent_columns(table.name, absent)
        raise InputError(f"{error} It has {listed(table.frame.columns, 20)}.")
    return {i: table.frame.get_column(name) for i, name in found.items() if name}


def _levels(column: Column, cells: pl.Series, table: Table) -> Floats:
    texts, index = distinct(cells)
    finder, codes = level_finder(column), table.missing_codes(cells.name)
    levels = np.array([np.nan if text.strip() in codes else finder(text) for text in texts], dtype=np.float64)
    return levels.take(index)


def _readings(column: Column, cells: pl.Series, table: Table) -> Readings:
    missing = column.missing + table.missing_codes(cells.name)
    if column.kind == "number":
        readings = read_numbers(without_unit(cells, column.unit), missing)
    else:
        readings = read_dates(cells, missing, table.options.date_format or column.date_format)
    bad = len(readings.unreadable)
    # A word or two say nothing about the column, and a row must fare alike alone and among others.
    if bad > 2 and bad > np.count_nonzero(~np.isnan(readings.first)):
        row = int(readings.unreadable[0])
        option = "--date-format" if column.kind == "date" else "--decimal"
        raise InputError(
            f"{table.where(row)}: column {quoted(column.name)} held {column.kind}s in training, but most "
            f"cells here do not, such as {quoted(as_text(cells)[row])}. Check that it is the same column, "
            f"or give {option}, or --missing for a code that means no value."
        )
    return readings


def _settled(
    column: Column,
    cells: pl.Series,
    readings: Readings,
    seen: Convention | None,
    evidence: list[tuple[Column, Convention | None]],
    schema: Schema,
    table: Table,
) -> Convention | None:
    """By the option, else this column, this file's earlier rows, its other columns, and the training file."""
    kind, row = str(column.kind), readings.doubtful
    if kind == "number" and table.options.decimal:
        return table.options.decimal_mark
    earlier = table.settled.get(column.name)
    if row is None:
        if seen and earlier is None:
            table.settled[column.name] = seen
        if earlier in (None, seen):
            return seen
    cell = as_text(cells.slice(row or 0, 1))[0] or ""
    if table.separator in (None, schema.separator):
        inherited = changed(evidence, kind) or column.convention
    else:  # another kind of file owes nothing to the training file's conventions
        inherited = agreed(kind, (other for _, other in evidence))
    convention = seen or earlier or inherited or customary(kind, cell, table.separator, readings.bare)
    if convention is None or earlier not in (None, convention):
        raise unsettled(kind, column.name, cell, table.where(row or 0))
    table.settled[column.name] = convention
    return convention


def _warnings(column: Column, cells: pl.Series, rows: Integers) -> pl.Series:
    texts, index = distinct(cells.gather(rows))
    which = np.full(len(cells), len(texts))
    which[rows] = index
    return pl.Series(column.name, [*(warning(column, text) for text in texts), None], pl.String).gather(which)


def _joined(warnings: list[pl.Series], rows: int) -> pl.Series:
    if not warnings:
        return pl.Series("warnings", [""]).new_from_index(0, rows)
    joined = pl.concat_str(pl.all(), separator="; ", ignore_nulls=True)
    return pl.DataFrame(warnings).select(joined.alias("warnings")).to_series()


def convert_examples(schema: Schema, table: Table, used: Sequence[int] | None = None) -> Labelled:
    """For scoring a model on a table that may have classes."""
    converted = convert(schema, table, used)
    values, kept = converted.values, converted.kept
    if table.find(schema.target.name) is None:
        return Labelled(values, None, np.empty(0, np.int64), {}, len(table), kept, table.notes)
    labels, new_classes = find_labels(schema.target, table)
    rows = np.flatnonzero(labels != NO_CLASS)
    unlabelled = len(table) - len(rows)
    notes = list(table.notes)
    if unlabelled:
        notes.append(f"Left out {counted(unlabelled, 'row')} with no class.")
    if new_classes:
        notes.append(
            f"The model never saw the class {listed(list(new_classes))}, "
            f"so it is wrong on {counted(sum(new_classes.values()), 'row')} of this table."
        )
    if not len(rows):
        return Labelled(values, None, rows, new_classes, unlabelled, kept, tuple(notes))
    present = {c.role: c.name for c in schema.columns if c.role in ("weight", "group") and table.find(c.name)}
    times = [values[rows, i] for i, column in enumerate(schema.input_columns) if column.role == "time"]
    examples = Examples(
        schema.inputs,
        values if len(rows) == len(table) else values[rows],
        labels[rows],
        len(schema.target.classes),
        weights=read_weights(table, present["weight"], rows) if "weight" in present else None,
        groups=group_codes(table.column(present["group"]))[rows] if "group" in present else None,
        times=times[0] if times and not np.isnan(times[0]).any() else None,
    )
    return Labelled(values, examples, rows, new_classes, unlabelled, kept, tuple(notes))
