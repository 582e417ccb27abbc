"""What a user may say about how a table is read and what its columns are."""

import codecs
from dataclasses import dataclass
from typing import Literal

from classwright.errors import InputError

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a decision to the reader."""

    sheet: str | int | None = None  # a name, or a position counted from 1
    header: int | str | None = None  # the row of the names, counted from 1, or "none"
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_format: str | None = None  # as for `strptime`
    missing: tuple[str, ...] = ()  # each TOKEN or COLUMN=TOKEN

    def __post_init__(self) -> None:
        if self.header is not None and not (
            str(self.header).lower() == "none" or (str(self.header).isdecimal() and int(self.header) > 0)
        ):
            raise InputError(f"--header must be a row number counted from 1, or none; got {self.header!r}.")
        if (mark := self.delimiter) is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError(
                f"--separator must be one character, such as ';', or tab; got {self.separator!r}."
            )
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ','; got {self.decimal!r}.")
        if self.date_format is not None and "%" not in self.date_format:
            raise InputError(f"--date-format must be a pattern such as %d/%m/%Y; got {self.date_format!r}.")
        try:
            "".encode(codecs.lookup(self.encoding or "utf-8").name)
        except LookupError:
            raise InputError(
                f"--encoding must name a text encoding, such as utf-8 or cp1252; got {self.encoding!r}."
            ) from None

    @property
    def delimiter(self) -> str | None:
        if self.separator is None:
            return None
        return SEPARATOR_NAMES.get(self.separator.lower(), self.separator.strip() or self.separator)

    @property
    def decimal_mark(self) -> Literal[".", ","] | None:
        return None if self.decimal is None else "," if self.decimal == "," else "."

    @property
    def header_row(self) -> int | Literal["none"] | None:
        if self.header is None:
            return None
        return "none" if str(self.header).lower() == "none" else int(self.header)


@dataclass(frozen=True)
class ColumnOptions:
    """Roles that the user sets. Every other column's role is decided from its cells."""

    target: str | None = None
    ignore: tuple[str, ...] = ()
    id: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    number: tuple[str, ...] = ()
    weight: str | None = None
    positive: str | int | float | bool | None = None
    group: str | None = None  # a column, or "none"
    time: str | None = None  # a column, "@row" or "none"
    gap: int = 0

    def __post_init__(self) -> None:
        if not str(self.gap).isdecimal():
            raise InputError(f"--gap must be a number of rows, 0 or more; got {self.gap!r}.")
