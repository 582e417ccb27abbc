"""Any source of a table, read whole or in batches. The format is told by the first bytes, not by the name."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

import numpy as np
import polars as pl

from classwright.errors import InputError
from classwright.table import records
from classwright.table.delimited import read_delimited
from classwright.table.frames import frame_table
from classwright.table.limits import check_width
from classwright.table.options import ReadOptions
from classwright.table.table import Table, distinct_names, numbered
from classwright.table.text import text_blocks
from classwright.table.trimming import without_empty_columns
from classwright.wording import listed

BATCH_CELLS = 2_000_000
SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".data",
    ".parquet",
    ".pq",
    ".jsonl",
    ".ndjson",
    ".arff",
    ".xlsx",
    ".xls",
    ".ods",
)
AS_FOUND = ReadOptions()


def read_table(source: Any, options: ReadOptions = AS_FOUND, expected: Sequence[str] = ()) -> Table:
    """From a file, a folder of files, "-" for standard input, or a frame.

    `expected` are names that the table may have. They tell its sheet and its header from others.
    """
    return joined(read_batches(source, options, expected, whole=True), source)


def read_batches(
    source: Any, options: ReadOptions = AS_FOUND, expected: Sequence[str] = (), whole: bool = False
) -> Iterator[Table]:
    """At least one batch. Delimited text comes in constant memory; Parquet and frames too, unless `whole`."""
    if isinstance(source, Table):
        yield source
    elif not isinstance(source, str | os.PathLike):
        table = replace(frame_table(source), options=options)
        batches = 1 if whole else max(1, len(table) * table.frame.width // BATCH_CELLS)
        size = max(1, -(-len(table) // batches))
        for start in range(0, max(1, len(table)), size):
            yield table.slice(start, size)
    else:
        path = Path(source).expanduser()
        for file in folder_files(path) if str(source) and os.path.isdir(path) else [path]:
            yield from _read_file(file, options, expected, whole)


def folder_files(folder: Path) -> list[Path]:
    """The tables in a folder, by name. Hidden files and markers such as _SUCCESS are not among them."""
    files = sorted(
        path
        for path in folder.rglob("*")
        if path.name.lower().removesuffix(".gz").endswith(SUFFIXES)
        and not any(part.startswith((".", "_", "~$")) for part in path.relative_to(folder).parts)
        and path.is_file()
    )
    if not files:
        raise InputError(
            f"The folder {folder} holds no table. Give a file, or a folder of CSV or Parquet files."
        )
    return files


def joined(batches: Iterable[Table], source: Any) -> Table:
    """The batches of a file or a folder as one table."""
    first, *others = parts = list(batches)
    if not others:
        return without_empty_columns(first)
    names = first.frame.columns
    for part in others:
        if odd := sorted(set(names) ^ set(part.frame.columns)):
            raise InputError(
                f"{part.name} and {first.name} differ in the columns {listed(odd)}. "
                "Give every file of a folder the same columns."
            )
    columns = [_stacked([part.frame[name] for part in parts]) for name in names]
    table = replace(
        first,
        frame=pl.DataFrame(columns),
        row_numbers=np.concatenate([part.row_numbers for part in parts]),
        notes=tuple(dict.fromkeys(note for part in parts for note in part.notes)),
    )
    if parts[-1].name != first.name:
        table = replace(table, name=str(source), row_numbers=numbered(len(table)), unit="row")
    return without_empty_columns(table)


def _stacked(pieces: list[pl.Series]) -> pl.Series:
    types = {piece.dtype for piece in pieces}
    if len(types) > 1:
        common = pl.Float64 if all(dtype.is_numeric() for dtype in types) else pl.String
        pieces = [piece.cast(common) for piece in pieces]
    return pl.concat(pieces, rechunk=False)


def _read_file(path: Path, options: ReadOptions, expected: Sequence[str], whole: bool) -> Iterator[Table]:
    piped = str(path) == "-"
    name = "Standard input" if piped else str(path)
    try:
        with ExitStack() as stack:
            stream: Any = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
            if not hasattr(stream, "peek"):
                stream = io.BufferedReader(stream)
            if zipped := stream.peek(4).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.GzipFile(fileobj=stream))
            magic = stream.peek(4)[:4]
            if magic == b"PAR1":
                on_disk = not (piped or zipped) and path.is_file()
                tables = _read_parquet(path if on_disk else io.BytesIO(stream.read()), name, whole)
            elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                from classwright.table.workbook import read_workbook

                tables = iter([read_workbook(stream.read(), name, options, expected)])
            elif path.suffix.lower() in (".parquet", ".pq") and magic:
                raise InputError(
                    f"{name} is not a Parquet file. Write it again, or give it its right ending."
                )
            else:
                tables = _read_text(stream, name, options, expected)
            for table in tables:
                yield replace(table, options=options)
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check its name and folder.") from None
    except (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(
            f"{name} cannot be read ({cause}). Check that it is whole and may be read."
        ) from None


def _read_text(
    stream: IO[bytes], name: str, options: ReadOptions, expected: Sequence[str]
) -> Iterator[Table]:
    notes: list[str] = []
    blocks = text_blocks(stream, name, options.encoding, notes)
    first = next(blocks, b"")
    if records.is_json(first) or (first.strip() and name.endswith((".jsonl", ".ndjson"))):
        table = records.read_json(b"".join([first, *blocks]).decode(), name)
    elif records.is_arff(first):
        table = records.read_arff(b"".join([first, *blocks]).decode(), name)
    else:
        yield from read_delimited(chain([first], blocks), name, options, expected, notes)
        return
    yield replace(table, notes=(*notes, *table.notes))


def _read_parquet(source: Path | io.BytesIO, name: str, whole: bool) -> Iterator[Table]:
    scan = pl.scan_parquet(source, glob=False, hive_partitioning=False)
    header = scan.collect_schema().names()
    check_width(len(header), name)
    names, notes = distinct_names(header)
    rows = 0 if whole else scan.select(pl.len()).collect().item()
    batches = max(1, -(-rows * len(names) // BATCH_CELLS))
    for i in range(batches):
        start, end = rows * i // batches, rows * (i + 1) // batches
        frame = (scan if whole else scan.slice(start, end - start)).collect()
        frame.columns = names
        yield Table(frame, name, numbered(frame.height, start + 1), notes=() if i else tuple(notes))
