"""A table as it was read: named columns of cells that are not yet typed, and where each row came from."""

import difflib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from classwright.arrays import Integers
from classwright.errors import InputError
from classwright.table.options import ReadOptions
from classwright.table.schema import Convention
from classwright.table.spelling import header_key, tidy
from classwright.wording import listed, quoted


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    name: str  # for messages
    row_numbers: Integers  # (rows,), as an editor or a spreadsheet shows them
    unit: str = "row"  # or "line"
    notes: tuple[str, ...] = ()  # what was skipped or assumed
    options: ReadOptions = field(default_factory=ReadOptions)
    separator: str | None = None
    typed: bool = True  # whether the source has types of its own, so that its text is meant as text
    categories: frozenset[str] = frozenset()  # columns that the source declares as such, whatever their cells
    unnamed: tuple[str, ...] = ()  # columns with no name in the header
    # The batches of one file share this, so that each column is read one way throughout.
    settled: dict[str, Convention] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def _names(self) -> dict[str, str]:
        return {name: name for name in self.frame.columns}

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {header_key(name): name for name in reversed(self.frame.columns)}

    @cached_property
    def has_numbers(self) -> bool:
        return any(dtype.is_numeric() for dtype in self.frame.dtypes)

    def find(self, name: str) -> str | None:
        """The table's own spelling of a column's name."""
        name = str(name)
        return self._names.get(name) or self._keys.get(header_key(name))

    def column(self, name: str, option: str = "") -> pl.Series:
        found = self.find(name)
        if found is not None:
            return self.frame.get_column(found)
        near = difflib.get_close_matches(header_key(str(name)), self._keys, n=1)
        guess = f" Did you mean {quoted(self._keys[near[0]])}?" if near else ""
        raise InputError(
            f"{self.name} has no column {quoted(str(name))}{f' ({option})' if option else ''}.{guess} "
            f"Its columns are {listed(self.frame.columns, 30)}."
        )

    def missing_codes(self, column: str) -> tuple[str, ...]:
        """What --missing adds for a column: each TOKEN, and each COLUMN=TOKEN that names it."""
        codes = []
        for given in map(str, self.options.missing):
            name, equals, code = given.rpartition("=")
            if not (name and equals):
                codes.append(given.strip())
            elif self.find(name) == column:
                codes.append(code.strip())
        return tuple(codes)

    def where(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.row_numbers[row]}"

    def slice(self, start: int, length: int) -> "Table":
        return replace(
            self,
            frame=self.frame.slice(start, length),
            row_numbers=self.row_numbers[start : start + length],
            notes=() if start else self.notes,
        )


def numbered(rows: int, first: int = 1) -> Integers:
    return np.arange(first, first + rows)


def default_name(position: int) -> str:
    return f"column_{position + 1}"


def distinct_names(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """A name for every column, no two alike, and notes on those that had to change."""
    # Polars takes a name between ^ and $ for a pattern.
    names = [tidy(name).lstrip("^") or default_name(i) for i, name in enumerate(header)]
    taken, copies, renamed = set(names), dict.fromkeys(names, 0), []
    for i, name in enumerate(names):
        copies[name] += 1
        if copies[name] > 1:
            while f"{name}_{copies[name]}" in taken:
                copies[name] += 1
            names[i] = f"{name}_{copies[name]}"
            taken.add(names[i])
            renamed.append(names[i])
    return names, [f"Columns that repeat a name are called {listed(renamed)}."] if renamed else []
