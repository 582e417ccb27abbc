"""Tables written batch by batch, as CSV, Parquet, xlsx or JSON Lines. A file appears whole or not at all."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from classwright.errors import InputError
from classwright.files import PathLike, atomic_write

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
FORMULA = r"^[\t\r]|^\s*[=+\-@]"
HARMLESS = r"^\s*[+-]((\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?%?)?\s*$"  # a plain number, or a lone sign
BYTES_AS_TEXT = pl.selectors.binary().bin.encode("hex")  # Parquet keeps UUIDs as bytes

Frames = Iterator[pl.DataFrame]


def check_format(path: PathLike) -> None:
    if _suffix(path) not in WRITERS:
        raise InputError(f"Cannot tell the format of {path}. End its name in {', '.join(WRITERS)}.")


def write_table(frames: Iterable[pl.DataFrame], path: PathLike | None, verbatim: bool = False) -> None:
    """Write one or more frames of one schema as one table. With no path, as CSV on standard output."""
    if not verbatim and (path is None or _suffix(path) == ".csv"):
        frames = map(_neutralised, frames)
    if path is None:
        # Held back until the last row is done, so that a fault further down leaves no partial table.
        with tempfile.TemporaryFile() as spool:
            _write_csv(iter(frames), spool)
            spool.seek(0)
            shutil.copyfileobj(spool, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        return
    check_format(path)
    with atomic_write(path) as stream:
        WRITERS[_suffix(path)](iter(frames), stream)


def _suffix(path: PathLike) -> str:
    return Path(path).suffix.lower() or ".csv"


def _neutralised(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe goes before text that a spreadsheet would run as a formula, in the header too."""

    def escaped(text: pl.Expr) -> pl.Expr:
        runs = text.str.contains(FORMULA) & ~text.str.contains(HARMLESS)
        return pl.when(runs).then("'" + text).otherwise(text)

    frame = _flat(frame)
    names = pl.DataFrame({"name": frame.columns}).select(escaped(pl.col("name"))).to_series()
    if names.is_duplicated().any():
        name = names.filter(names.is_duplicated())[0]
        raise InputError(f"Two columns would be written as {name!r}. Rename one, or give --verbatim.")
    return frame.select(
        (escaped(pl.nth(place)) if dtype == pl.String else pl.nth(place)).alias(name)
        for place, (name, dtype) in enumerate(zip(names, frame.dtypes, strict=True))
    )


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """For the formats whose cells hold one plain value: whatever is not, as text."""
    for name, dtype in frame.schema.items():
        if (dtype.inner if isinstance(dtype, pl.List) else dtype).is_nested():
            raise InputError(f"The column {name!r} holds nested values. Write .parquet or .jsonl instead.")
    return frame.with_columns(
        pl.selectors.list().cast(pl.List(pl.String)).list.join("|"),
        (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String),
        pl.selectors.duration().dt.to_string(),
        BYTES_AS_TEXT,
    )


def _write_csv(frames: Frames, stream: BinaryIO) -> None:
    for number, frame in enumerate(frames):
        # Polars quotes empty text to tell it from a missing value; a spreadsheet makes no such difference.
        frame = _flat(frame).with_columns(pl.col(pl.String).replace("", None))
        frame.write_csv(stream, include_header=number == 0)


def _write_jsonl(frames: Frames, stream: BinaryIO) -> None:
    for frame in frames:
        frame.with_columns(BYTES_AS_TEXT).write_ndjson(stream)


def _write_parquet(frames: Frames, stream: BinaryIO) -> None:
    first = next(frames)
    faults: list[BaseException] = []

    def source(*_: object) -> Frames:
        try:
            yield from chain([first], frames)
        except InputError as error:  # Polars would wrap it in an error of its own
            faults.append(error)

    try:
        # On the main thread, Polars and Python would each raise for one Ctrl-C.
        with ThreadPoolExecutor(1) as aside:
            aside.submit(register_io_source(source, schema=first.schema).sink_parquet, stream).result()
    except pl.exceptions.ComputeError as error:
        _, is_io_error, cause = str(error).partition("IO error: ")
        if is_io_error:
            raise OSError(cause) from error
        raise
    if faults:
        raise faults[0]


def _write_xlsx(frames: Frames, stream: BinaryIO) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "nan_inf_to_errors": True}
        book = xlsxwriter.Workbook(stream, options | {"remove_timezone": True, "use_zip64": True})
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, _write_text)
        sheet.add_write_handler(int, _write_whole)
        sheet.freeze_panes(1, 0)
        layouts = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
        row = 0
        for frame in map(_flat, frames):
            _check_fits_sheet(frame, row)
            if row == 0:
                for place, dtype in enumerate(frame.dtypes):
                    layout = layouts.get(dtype.base_type(), "General")
                    sheet.set_column(place, place, 18, book.add_format({"num_format": layout}))
                sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            for cells in frame.iter_rows():
                row += 1
                sheet.write_row(row, 0, cells)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _write_text(sheet: Any, row: int, column: int, text: str, layout: Any = None) -> Any:
    return sheet.write_string(row, column, text, layout) if text else 0


def _write_whole(sheet: Any, row: int, column: int, number: int, layout: Any = None) -> Any:
    """A spreadsheet keeps 15 digits, so a longer id is written as text."""
    return sheet.write_string(row, column, str(number), layout) if abs(number) >= 10**15 else None


def _check_fits_sheet(frame: pl.DataFrame, rows_before: int) -> None:
    too_long = any(flags.any() for flags in frame.select(pl.col(pl.String).str.len_chars() > CELL_CHARACTERS))
    if rows_before + frame.height >= SHEET_ROWS or frame.width > SHEET_COLUMNS or too_long:
        raise InputError(
            f"An xlsx sheet holds at most {SHEET_ROWS - 1:,} rows, {SHEET_COLUMNS:,} columns and "
            f"{CELL_CHARACTERS:,} characters in a cell. Write .csv or .parquet instead."
        )


WRITERS: dict[str, Callable[[Frames, BinaryIO], None]] = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
    ".jsonl": _write_jsonl,
}
