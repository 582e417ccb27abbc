"""One column's role, decided from all of its cells and from its name."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import polars as pl

from classwright.arrays import Floats
from classwright.errors import InputError
from classwright.table import names
from classwright.table.categories import learn_levels
from classwright.table.cells import (
    Readings,
    as_text,
    is_text,
    read_dates,
    read_numbers,
    without_unit,
)
from classwright.table.dates import SERIALS, formatted_date, parse_date
from classwright.table.numbers import common_unit, parse_number
from classwright.table.schema import Column, Kind, Role
from classwright.table.spelling import MISSING, NO_VALUE, PADDED, TRUTH, name_key, tidy
from classwright.table.table import Table
from classwright.wording import quoted, shell_word

_SAMPLE = 200
_FEW_LEVELS = 20  # so few, such as 36 months and 60 months, do as well as a category
_CODE = re.compile(r"[a-z]+[-/. ]?[0-9][\w./ -]*|[0-9]+[a-z][0-9a-z]*")


@dataclass(frozen=True)
class Typed:
    """A column's role, with its values if it is an input."""

    column: Column
    values: pl.Series | None = None
    readings: Readings | None = None  # instead of `values`, for text read as numbers or dates


def left_out(name: str, role: Role, why: str, option: str = "") -> Typed:
    return Typed(Column(name, role, why=why, override=f"{option} {shell_word(name)}" if option else ""))


def type_column(table: Table, cells: pl.Series, asked: Kind | None = None, literal: bool = False) -> Typed:
    """`asked` is the user's choice. `literal` takes a frame's types at their word."""
    name, missing = cells.name, table.missing_codes(cells.name)
    if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object):
        return left_out(name, "ignored", "its cells are lists or objects, not single values")
    if asked == "number":
        return _asked_number(table, cells, missing)
    if asked == "category":
        return Typed(*learn_levels(table, cells, missing))
    if name in table.categories or isinstance(cells.dtype, pl.Categorical | pl.Enum | pl.Boolean | pl.Time):
        return _words(table, cells, missing, declared=True)
    if cells.dtype in (pl.Date, pl.Datetime):
        return _measured(cells, "date", read_dates(cells, missing), missing)
    if not is_text(cells):
        readings = read_numbers(cells, missing)
        if literal:
            return _measured(cells, "number", readings, missing, keep_constant=True)
        return _number(table, cells, readings, missing)
    sample = _sample(cells, missing)
    date_format = table.options.date_format
    numbers = _largely(sample, lambda text: () if text.lower() in TRUTH else parse_number(text))
    if (date_format and _largely(sample, lambda text: [formatted_date(text, date_format)])) or (
        not numbers and _largely(sample, parse_date)
    ):
        readings = read_dates(cells, missing, date_format)
        if 9 * len(readings.unreadable) <= _count(readings.first):
            return _measured(cells, "date", readings, missing, date_format=date_format)
    if numbers or not sample:
        readings = read_numbers(cells, missing)
        if _holds_numbers(table, cells, readings, literal):
            return _number(table, cells, readings, missing)
    elif (unit := common_unit(sample)) and cells.n_unique() > _FEW_LEVELS:
        readings = read_numbers(bare := without_unit(cells, unit), missing)
        if _holds_numbers(table, bare, readings, literal) and not names.like_code(name):
            typed = _measured(bare, "number", readings, missing)
            return replace(typed, column=replace(typed.column, unit=unit))
    return _words(table, cells, missing)


def _sample(cells: pl.Series, missing: tuple[str, ...]) -> list[str]:
    """Cells from all over the column. They only spare it a parser that it would plainly fail."""
    size = _SAMPLE if len(cells) > 2000 else _SAMPLE // 10
    cells = cells.drop_nulls() if cells.has_nulls() else cells
    rows = (np.arange(size) * 0.6180339887 % 1 * len(cells)).astype(int) if len(cells) > size else None
    keys = [tidy(text) for text in (cells if rows is None else cells.gather(rows)).to_list()]
    return [key for key in keys if key.casefold() not in NO_VALUE and key not in missing]


def _largely(sample: list[str], parse: Callable[[str], Sequence[float]]) -> bool:
    parsed = (text for text in sample if not all(map(math.isnan, parse(text))))
    return any(islice(parsed, len(sample) // 4, None))


def _count(values: Floats) -> int:
    return len(values) - int(np.count_nonzero(np.isnan(values)))


def _is_whole(values: Floats) -> bool:
    return all(np.array_equal(part, np.round(part), equal_nan=True) for part in (values[:100], values))


def _holds_numbers(table: Table, cells: pl.Series, readings: Readings, literal: bool) -> bool:
    """Whether text that is largely numbers is meant as amounts, and not as codes."""
    values, odd = readings.first, len(readings.unreadable)
    count = _count(values)
    if not count or (_is_whole(values) and cells.str.contains(f"{PADDED}|^[0-9]{{20,}}$").any()):
        return False
    if not odd:
        # Where other columns are typed as numbers, digits were stored as text on purpose.
        if table.typed and readings.votes == (0, 0) and count == len(cells) - cells.null_count():
            if literal:
                return not cells.str.contains(r"^-?[0-9]+$").all()
            return len(np.unique(values)) > 50 or not table.has_numbers
        return True
    words = Counter(map(name_key, cells.gather(readings.unreadable[:10_000]).to_list()))
    codes = sum(n for word, n in words.items() if _CODE.fullmatch(word)) * odd / words.total()
    different = len(np.unique(values[~np.isnan(values)]))
    if (codes > 1 and codes >= 0.005 * count) or (different <= 10 and odd > max(2, 0.01 * count)):
        return False
    return 9 * odd <= count or odd == 1 < count or (len(words) <= 3 and different > 10 and odd <= count)


def _asked_number(table: Table, cells: pl.Series, missing: tuple[str, ...]) -> Typed:
    readings = read_numbers(cells, missing)
    if len(readings.unreadable) and not _count(readings.first):
        row = int(readings.unreadable[0])
        raise InputError(
            f"{table.where(row)}: column {quoted(cells.name)} has no numbers, only cells such as "
            f"{quoted(as_text(cells)[row])}. Leave out --number for it."
        )
    return _measured(cells, "number", readings, missing, keep_constant=True)


def _number(table: Table, cells: pl.Series, readings: Readings, missing: tuple[str, ...]) -> Typed:
    """Whole numbers may be an id, a code or a date like 20230403."""
    name, values = cells.name, readings.first
    whole = cells.dtype.is_integer() or (readings.doubtful is None and _is_whole(values))
    if not whole or not _count(values):
        return _measured(cells, "number", readings, missing)
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    compact = low >= 19000101 and high <= 20991231
    # Few numbers of that range are dates, so ten of them are not all dates by chance.
    if (compact and (table.options.date_format or cells.n_unique() >= 10)) or (
        names.like_date(name) and (compact or SERIALS[0] <= low <= high <= SERIALS[1])
    ):
        dates = read_dates(cells.cast(pl.Int64, strict=False), missing, table.options.date_format)
        if not len(dates.unreadable):
            return _measured(cells, "date", dates, missing, date_format=table.options.date_format)
    if why := _why_id(table, cells, values, high - low + 1):
        return left_out(name, "id", why, "--number")
    if names.like_code(name) and high > low:
        typed = _words(table, cells, missing)
        why = typed.column.why or "it is named like a code"
        return replace(typed, column=replace(typed.column, why=why, override=f"--number {shell_word(name)}"))
    return _measured(cells, "number", readings, missing)


def _why_id(table: Table, cells: pl.Series, values: Floats, span: float) -> str:
    """Why whole numbers are an id, if they are. A row entered twice, or two files joined, leave them one."""
    name, count = cells.name, _count(values)
    named = names.like_id(name) or names.like_entity(name)
    nameless = name in table.unnamed  # as pandas and R write their row numbers, shuffled or not
    numbering = count >= 8 and 0.9 * count <= span <= 1.5 * count and not names.like_amount(name)
    if count < 2 or not (named or nameless or numbering):
        return ""
    different = cells.drop_nulls().n_unique()
    unique = different >= count
    seldom_repeats = different >= max(20, count / 4) and not names.like_code(name)
    if (named or nameless) and (unique or seldom_repeats):
        return "it is named like an id" if named else "it has no name and numbers the rows"
    if numbering and (unique or different >= max(20, 0.9 * count)):
        steps = np.diff(values[~np.isnan(values)])
        if span <= 1.1 * different or (steps >= 0).all() or (steps <= 0).all():
            return "it numbers the rows"
    return ""


def _measured(
    cells: pl.Series,
    kind: Kind,
    readings: Readings,
    missing: tuple[str, ...],
    keep_constant: bool = False,
    date_format: str | None = None,
) -> Typed:
    values = readings.first
    if not keep_constant:
        if np.isnan(values[0]) and np.isnan(values).all():
            return left_out(cells.name, "constant", "it is empty")
        if values[0] == values[-1] and (values == values[0]).all():
            return left_out(
                cells.name, "constant", "it has one value throughout", "--number" * (kind == "number")
            )
    column = Column(cells.name, kind, kind, missing=missing, date_format=date_format)
    if cells.dtype.is_numeric() and kind == "number" and not missing:
        return Typed(column, cells)  # no copy, since a large table is mostly such columns
    return Typed(column, readings=readings)


def _words(table: Table, cells: pl.Series, missing: tuple[str, ...], declared: bool = False) -> Typed:
    """A category, unless its cells are too varied to be levels."""
    name = cells.name
    present = as_text(cells).drop_nulls()
    if len(present) >= 8 and 2 * present.head(2000).n_unique() > min(len(present), 2000):
        sample = [text for text in present.head(2000).to_list() if name_key(text) not in MISSING]
        blank_share = 1 - len(sample) / min(len(present), 2000)
        variety = present.hash().n_unique() / max(len(present) * (1 - blank_share), 1)
        length = np.mean([len(text.split()) for text in sample])
        if not declared and ((length >= 3 and variety > 0.9) or (length >= 6 and variety > 0.3)):
            return left_out(name, "text", "it is free text", "--category")
        if variety > 0.9 and (len(present) >= 30 or variety >= 1):
            return left_out(name, "id", "nearly every row has its own value", "--category")
    typed = Typed(*learn_levels(table, cells, missing))
    assert typed.values is not None
    if len(typed.column.levels) < 2 - typed.values.has_nulls():
        why = "it has one value throughout" if typed.column.levels else "it is empty"
        return left_out(name, "constant", why, "--category")
    return typed
