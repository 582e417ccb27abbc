"""What training decided about each column. It is stored in the model, and every later table follows it."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from classwright.table.examples import Input

Role = Literal["number", "category", "date", "id", "text", "constant", "ignored", "group", "time", "weight"]
Kind = Literal["number", "category", "date"]
Label: TypeAlias = bool | int | float | str

NEW_CLASS = -1  # the label of a class that training never saw

# How a cell with two readings (1,234 or 03/04/2023) is read: by its decimal mark, or by what comes first.
Convention = Literal[".", ",", "day", "month"]


@dataclass(frozen=True)
class Column:
    """One column of the training table, other than the target."""

    name: str
    role: Role
    kind: Kind | None = None  # set when the column is an input; a date that gives the time order is one too
    why: str = ""  # the reason for a role that is not plain to see
    override: str = ""  # the option that gives it another role
    missing: tuple[str, ...] = ()  # codes for a missing cell, beyond the usual ones
    convention: Convention | None = None
    date_format: str | None = None
    unit: str = ""  # what follows each number, as in 70 kg
    levels: tuple[str, ...] = ()  # commonest first, each in its commonest spelling
    spellings: tuple[str, ...] = ()  # other spellings of levels, and of a missing cell, seen in training


@dataclass(frozen=True)
class Target:
    """The class column."""

    name: str
    classes: tuple[Label, ...]  # sorted; the order of the probabilities
    dtype: str = "String"  # the name of the labels' Polars type
    positive: int | None = None  # index into `classes`; set when there are two, or by --positive
    missing: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        """The classes as text."""
        return tuple(map(str, self.classes))


@dataclass(frozen=True)
class Schema:
    """The columns in the order of the training table."""

    columns: tuple[Column, ...]
    target: Target
    separator: str | None = None  # of the training file, if it was delimited text

    @property
    def input_columns(self) -> tuple[Column, ...]:
        """The columns behind `Examples.values`, in its order."""
        return tuple(column for column in self.columns if column.kind)

    @property
    def inputs(self) -> tuple[Input, ...]:
        return tuple(Input(c.name, c.kind, len(c.levels)) for c in self.columns if c.kind)

    @property
    def roles(self) -> dict[str, Role]:
        return {column.name: column.role for column in self.columns}

    @property
    def ids(self) -> tuple[str, ...]:
        """The columns that name a row or its group, which predictions carry along."""
        return tuple(column.name for column in self.columns if column.role in ("id", "group"))

    @property
    def known_names(self) -> list[str]:
        """The names by which a reader finds the sheet and the header row of a later table."""
        return [*self.roles, self.target.name]
