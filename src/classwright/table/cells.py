"""Whole columns of cells as numbers, dates or codes.

`parse_number` and `parse_date` say what a cell means. They see each distinct cell once, and none at all that
Polars can be trusted to read alike.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from classwright.arrays import Floats, Integers
from classwright.table.conventions import CONVENTIONS, Votes
from classwright.table.dates import DAY, parse_date
from classwright.table.numbers import TWO_WAYS, code_values, parse_number, unit_pattern
from classwright.table.schema import Convention
from classwright.table.spelling import MISSING, NO_VALUE, cell_text, level_key, name_key, tidy

_FEW_ROWS = 400  # below this, Python is quicker than starting Polars' engine
_ONLY_POINT = re.compile(r"\.(?![0-9]{3}$)|^[+-]?(0|[0-9]{4,})?\.")
_ISO_TIME = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-5][0-9](\.[0-9]{1,6})?Z?$"


def _no_rows() -> Integers:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class Readings:
    """A column's values under each of its kind's two conventions. They differ only where both apply."""

    first: Floats
    second: Floats
    votes: Votes = (0, 0)
    unreadable: Integers = field(default_factory=_no_rows)  # rows that are neither missing nor a value

    @property
    def doubtful(self) -> int | None:
        """The first row whose value depends on the convention."""
        if self.first is self.second:
            return None
        differ = (self.first != self.second) & ~np.isnan(self.first)
        return int(differ.argmax()) if differ.any() else None

    @property
    def bare(self) -> bool:
        """Whether some value of two digits or more is the same under both conventions."""
        return bool(((self.first == self.second) & (np.abs(self.first) >= 10)).any())

    def under(self, convention: Convention | None) -> Floats:
        return self.second if any(convention == pair[1] for pair in CONVENTIONS.values()) else self.first


def is_text(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum)


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
    if is_text(cells) or cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Date, pl.Null):
        return cells.cast(pl.String)
    return pl.Series(cells.name, [cell_text(cell) for cell in cells.to_list()], pl.String)


def distinct(cells: pl.Series) -> tuple[list[str], Integers]:
    """The different cells as text, and each row's index among them. An empty cell is ""."""
    if isinstance(cells.dtype, pl.Enum) and len(cells) >= _FEW_ROWS:  # its codes save hashing the text
        present = cells.unique(maintain_order=True)
        levels, places = distinct(as_text(present))
        blank = len(cells.dtype.categories)
        by_code = np.zeros(blank + 1, np.intp)
        by_code[present.to_physical().cast(pl.Int64).fill_null(blank).to_numpy()] = places
        return levels, by_code.take(cells.to_physical().cast(pl.Int64).fill_null(blank).to_numpy())
    cells = as_text(cells)
    if len(cells) < _FEW_ROWS:
        seen: dict[str, int] = {}
        index = [seen.setdefault(cell or "", len(seen)) for cell in cells.to_list()]
        return list(seen), np.array(index, dtype=np.intp)
    if cells.has_nulls():
        cells = cells.fill_null("")
    # Most columns show all their levels early, which saves a pass over the rest.
    for known in (cells.head(20_000), cells):
        texts = known.unique(maintain_order=True)
        if known is cells or len(texts) < 2000:
            codes = cells.cast(pl.Enum(texts), strict=False).to_physical()
            if not codes.has_nulls():
                break
    return texts.to_list(), codes.to_numpy()


def level_codes(cells: pl.Series) -> tuple[Floats, list[str]]:
    """Each row's level, NaN where missing, and the levels' names, in order of appearance."""
    texts, index = distinct(cells)
    levels: dict[str, tuple[int, str]] = {}
    codes = [
        np.nan if key in MISSING else levels.setdefault(key, (len(levels), text))[0]
        for key, text in zip(map(level_key, texts), texts, strict=True)
    ]
    return np.array(codes, dtype=np.float64)[index], [tidy(text) for _, text in levels.values()]


def floats(cells: pl.Series) -> Floats:
    return cells.cast(pl.Float64, strict=False).to_numpy()


def plain_numbers(cells: pl.Series) -> pl.Series | None:
    """Text as whole or decimal numbers, if every cell is one and none can be read another way."""
    head = [cell for cell in cells.head(50).to_list() if cell]
    if any(map(_ONLY_POINT.search, head)):
        dtype: type[pl.DataType] = pl.Float64
    elif all(cell.lstrip("-").isdecimal() for cell in head):
        dtype = pl.Int64
    else:
        return None
    numbers = cells.cast(dtype, strict=False)
    if numbers.null_count() > cells.null_count():
        others = cells.filter(numbers.is_null()).drop_nulls().unique()
        if len(others) > len(MISSING) or not MISSING.issuperset(map(name_key, others.to_list())):
            return None
    return numbers


def without_unit(cells: pl.Series, unit: str) -> pl.Series:
    return as_text(cells).str.replace(unit_pattern(unit), "") if unit and is_text(cells) else cells


def read_numbers(cells: pl.Series, missing: Sequence[str] = ()) -> Readings:
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        readings = _sure(floats(cells))
    elif cells.dtype == pl.Duration:
        readings = _sure(floats(cells.dt.total_microseconds()) / (DAY * 1e6))
    elif (numbers := plain_numbers(cells := as_text(cells))) is not None:
        values = floats(numbers)
        readings = Readings(values, values, (int(numbers.dtype == pl.Float64), 0))
    elif len(cells) < _FEW_ROWS:
        readings = _parsed(cells, np.full(len(cells), np.nan), parse_number, missing)
    else:
        readings = _marked_numbers(cells.str.strip_chars(), missing)
    if not (codes := code_values(missing)):
        return readings
    first, second = (np.where(np.isin(v, codes), np.nan, v) for v in (readings.first, readings.second))
    return Readings(first, second, readings.votes, readings.unreadable)


def _sure(values: Floats) -> Readings:
    return Readings(values, values)


def _marked_numbers(cells: pl.Series, missing: Sequence[str]) -> Readings:
    """Polars reads the cells that are digits around at most one mark, and the rest go one by one."""
    simple = cells.str.contains(r"^[+-]?[0-9]+([.,][0-9]+)?$").fill_null(False).to_numpy()
    point, comma = (
        cells.str.contains(mark, literal=True).fill_null(False).to_numpy() & simple for mark in ".,"
    )
    two_ways = cells.str.contains(TWO_WAYS).fill_null(False).to_numpy()
    values = np.where(simple, floats(cells.str.replace(",", ".", literal=True)), np.nan)
    rest = _parsed(cells, values, parse_number, missing)
    rest.first[two_ways & comma] = np.round(values[two_ways & comma] * 1000)
    rest.second[two_ways & point] = np.round(values[two_ways & point] * 1000)
    votes = rest.votes[0] + int((point & ~two_ways).sum()), rest.votes[1] + int((comma & ~two_ways).sum())
    return Readings(rest.first, rest.second, votes, rest.unreadable)


def read_dates(cells: pl.Series, missing: Sequence[str] = (), date_format: str | None = None) -> Readings:
    parse = partial(parse_date, date_format=date_format)
    if cells.dtype in (pl.Date, pl.Datetime):
        readings = _sure(_days(cells))
    else:
        cells, known = as_text(cells), np.full(len(cells), np.nan)
        if (
            len(cells) >= _FEW_ROWS
            and not date_format
            and cells.head(_FEW_ROWS).str.contains(_ISO_TIME).any()
        ):
            times = cells.str.strip_suffix("Z").str.replace("T", " ", literal=True)
            times = times.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False, cache=False)
            known = np.where(cells.str.contains(_ISO_TIME).fill_null(False).to_numpy(), _days(times), np.nan)
        readings = _parsed(cells, known, parse, missing)
    if not missing:
        return readings
    coded = np.isin(readings.first, [parse(code)[0] for code in missing])
    first, second = (np.where(coded, np.nan, values) for values in (readings.first, readings.second))
    return Readings(first, second, readings.votes, readings.unreadable)


def _days(cells: pl.Series) -> Floats:
    if cells.dtype == pl.Date:
        return floats(cells.to_physical())
    return np.asarray(floats(cells.dt.epoch("us")) / (DAY * 1e6))


def _parsed(
    cells: pl.Series, known: Floats, parse: Callable[[str], tuple[float, float]], missing: Sequence[str]
) -> Readings:
    """`known` with its NaNs filled in by `parse`."""
    rows = np.flatnonzero(np.isnan(known))
    texts, index = distinct(cells if len(rows) == len(cells) else cells.gather(rows))
    blanks = NO_VALUE | set(map(name_key, missing))
    blank = np.array([name_key(text) in blanks for text in texts], dtype=bool)
    pairs = np.array([parse(text) for text in texts], dtype=np.float64).reshape(-1, 2)
    pairs[blank] = np.nan
    fails = np.isnan(pairs)  # (distinct cells, conventions)
    counts = np.bincount(index, minlength=len(texts))
    votes = int(counts[fails[:, 1] & ~fails[:, 0]].sum()), int(counts[fails[:, 0] & ~fails[:, 1]].sum())
    pairs = np.where(fails, pairs[:, ::-1], pairs)
    first, second = known.copy(), known.copy()
    first[rows], second[rows] = pairs[:, 0][index], pairs[:, 1][index]
    return Readings(first, second, votes, rows[(fails.all(axis=1) & ~blank)[index]])
