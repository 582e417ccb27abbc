"""What ties rows together: their groups, their order in time, and their weights."""

import numpy as np
import polars as pl

from classwright.arrays import Floats, Integers
from classwright.errors import InputError
from classwright.table.cells import as_text, level_codes, read_numbers
from classwright.table.conventions import customary, shown, unsettled
from classwright.table.table import Table
from classwright.wording import quoted

FEWEST_TIMES = 5  # different ones; fewer leave no room for a test and for validation before it
FEWEST_DATED_ROWS = 10  # so many hardly ever fall in order by chance


def group_codes(cells: pl.Series) -> Integers:
    """A row with no id is a group of its own."""
    codes, levels = level_codes(cells)
    blank = np.isnan(codes)
    codes[blank] = len(levels) + np.arange(np.count_nonzero(blank))
    return codes.astype(np.int64)


def settled_numbers(table: Table, cells: pl.Series) -> Floats:
    """A column that is no input, as numbers. Its own cells must settle its decimal mark."""
    readings = read_numbers(cells)
    convention = table.options.decimal_mark or shown("number", readings.votes)
    if convention is None and (row := readings.doubtful) is not None:
        convention = customary("number", cells[row], table.separator, readings.bare)
        if convention is None:
            raise unsettled("number", cells.name, cells[row], table.where(row))
    return readings.under(convention)


def read_weights(table: Table, name: str, rows: Integers) -> Floats:
    cells = table.column(name, "--weight")
    weights: Floats = settled_numbers(table, cells)[rows]
    if len(bad := rows[~(np.isfinite(weights) & (weights >= 0))]):
        raise InputError(
            f"{table.where(bad[0])}: the weight {quoted(cells.name)} must be a number, 0 or more; "
            f"got {quoted(as_text(cells)[int(bad[0])] or '')}. Mend the cell, or leave out --weight."
        )
    if not weights.any():
        raise InputError(f"{table.name}: every weight in {quoted(cells.name)} is zero. Leave out --weight.")
    return weights


def in_order(dates: Floats) -> bool:
    """Whether dates run forward or backward, but for a few late entries or a fresh start per series."""
    known = dates[~np.isnan(dates)]
    steps = np.diff(known)
    forward, backward = int(np.count_nonzero(steps > 0)), int(np.count_nonzero(steps < 0))
    if len(known) < 0.95 * len(dates) or 19 * min(forward, backward) > max(forward, backward):
        return False
    return len(known) >= FEWEST_DATED_ROWS and len(np.unique(known)) >= FEWEST_TIMES


def filled_times(times: Floats) -> Floats:
    """In a table that is in order, a row with no time has that of the row before."""
    known = ~np.isnan(times)
    before = np.maximum.accumulate(np.where(known, np.arange(len(times)), known.argmax()))
    return np.asarray(times[before])


def groups_outlast_times(groups: Integers, times: Floats) -> bool:
    """Whether the latest rows are nearly all of earlier groups, so that no split can respect both."""
    late = times > np.quantile(times, 0.8)
    return bool(late.any() and np.isin(groups[late], groups[~late]).mean() > 0.75)


def class_follows_group(groups: Integers, labels: Integers) -> bool:
    """Whether two rows of one group share their class much more often than any two rows do."""
    order = np.argsort(groups, kind="stable")
    same_group = np.diff(groups[order]) == 0
    agreement = (np.diff(labels[order]) == 0)[same_group].mean()
    chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
    return bool(agreement - chance > 0.3 * (1 - chance))
