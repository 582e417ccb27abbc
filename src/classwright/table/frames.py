"""Data frames, arrays and Python values as a table."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from classwright.errors import InputError
from classwright.table.limits import check_width
from classwright.table.numbers import TWO_WAYS
from classwright.table.spelling import cell_text, is_missing
from classwright.table.table import Table, default_name, distinct_names, numbered

NAME = "The table"


def frame_table(source: Any, names: Sequence[str] | None = None) -> Table:
    """From a Polars, pandas or Arrow frame, an array, or Python columns or rows. `names` go by position."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if len(getattr(source, "shape", ())) == 2:
        check_width(source.shape[1], NAME)
    header, columns = _columns(source)
    if names is not None and len(names) != len(columns):
        raise InputError(f"{NAME} must have {len(names)} columns, as in training; got {len(columns)}.")
    if len({len(column) for column in columns}) > 1:
        raise InputError(f"{NAME} has columns of different lengths. Give each column one cell per row.")
    header, notes = distinct_names(header if names is None else names)
    frame = pl.DataFrame([column.alias(name) for name, column in zip(header, columns, strict=True)])
    declared = frozenset(
        name
        for name, dtype in zip(header, source.dtypes if hasattr(source, "iloc") else (), strict=False)
        if dtype.name == "category"
    )
    return Table(frame, NAME, numbered(frame.height), notes=tuple(notes), categories=declared)


def _columns(source: Any) -> tuple[list[str], list[pl.Series]]:
    if isinstance(source, pl.DataFrame):
        return source.columns, source.get_columns()
    if hasattr(source, "iloc") and source.ndim == 2:
        return [str(name) for name in source.columns], [_pandas_series(cells) for _, cells in source.items()]
    if hasattr(source, "__arrow_c_stream__") and not hasattr(source, "iloc"):
        return _columns(pl.DataFrame(source))
    if isinstance(source, Mapping) and all(np.ndim(cells) == 1 for cells in source.values()):
        return [str(name) for name in source], [python_series(list(cells)) for cells in source.values()]
    if isinstance(source, list) and source and all(isinstance(row, Mapping) for row in source):
        header = list(dict.fromkeys(name for row in source for name in row))
        check_width(len(header), NAME)
        return [str(name) for name in header], [python_series([row.get(n) for row in source]) for n in header]
    if hasattr(source, "toarray"):
        source = source.toarray()
    array = np.asarray(source, dtype=None if hasattr(source, "__array__") else object)
    if array.ndim != 2:
        raise InputError(
            f"A table must be a path, a data frame or a two-dimensional array; got {type(source).__name__}."
        )
    return [default_name(i) for i in range(array.shape[1])], [_array_series(cells) for cells in array.T]


def _array_series(cells: np.ndarray) -> pl.Series:
    if cells.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as two columns.")
    if cells.dtype.kind in "Mm":
        return pl.Series(cells.astype(f"{cells.dtype.kind}8[us]"))
    if cells.dtype.kind == "f" and cells.dtype != np.float32:
        return pl.Series(cells.astype(np.float64, copy=False))
    return pl.Series(cells) if cells.dtype.kind in "biuf" else python_series(cells.tolist())


def _pandas_series(cells: Any) -> pl.Series:
    """Polars' own conversion needs pyarrow for all but plain numbers, and rejects mixed objects."""
    dtype = cells.dtype
    if isinstance(dtype, np.dtype):
        return _array_series(cells.to_numpy())
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(pl.from_pandas(cells))
    if dtype.name == "category":
        codes = pl.Series(cells.cat.codes.to_numpy()).cast(pl.UInt32, strict=False)
        levels = _pandas_series(dtype.categories.to_series())
        if levels.dtype == pl.String:
            levels = levels.cast(pl.Enum(levels.drop_nulls().unique(maintain_order=True)))
        return levels.gather(codes)
    if getattr(dtype, "tz", None) is not None:
        return _array_series(cells.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = pl.Series(cells.to_numpy(dtype.numpy_dtype, na_value=0))
        return filled.scatter(np.flatnonzero(cells.isna().to_numpy()), None)
    return python_series(cells.tolist())


def python_series(cells: list[Any]) -> pl.Series:
    """A typed column where the values share a type, else their text."""
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {str}:
        return pl.Series(cells, dtype=pl.String)
    if kinds & {list, tuple, set, dict, np.ndarray}:
        return pl.Series(cells, dtype=pl.Object)
    cells = [None if is_missing(cell) else cell for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}

    def all_are(*types: type) -> bool:
        return bool(kinds) and all(issubclass(kind, types) for kind in kinds)

    def typed(convert: Any, dtype: Any) -> pl.Series:
        return pl.Series([None if cell is None else convert(cell) for cell in cells], dtype=dtype)

    if all_are(bool, np.bool_):
        return typed(bool, pl.Boolean)
    if all_are(Integral):
        if all(cell is None or abs(cell) < 2**63 for cell in cells):
            return typed(int, pl.Int64)
    elif all_are(Real):
        return typed(float, pl.Float64)
    if kinds == {date}:
        return pl.Series(cells, dtype=pl.Date)
    if all_are(date):
        return typed(_moment, pl.Datetime("us"))
    return pl.Series([_exact_text(cell) for cell in cells], dtype=pl.String)


def _moment(cell: date) -> datetime:
    if not isinstance(cell, datetime):
        return datetime.combine(cell, time())
    return cell.astimezone(UTC).replace(tzinfo=None) if cell.tzinfo else cell


def _exact_text(cell: object) -> str | None:
    """The number 1.234 becomes 1.2340, which nobody could take for a thousand and more."""
    text = cell_text(cell)
    return f"{text}0" if text and not isinstance(cell, str) and re.match(TWO_WAYS, text) else text
