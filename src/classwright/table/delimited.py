"""CSV and its relatives, a block at a time, with every cell as text.

Polars reads the blocks that are regular. It pads short rows and cannot say where a fault is, so any other
block goes to the `csv` module, which can.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from classwright.arrays import Integers
from classwright.errors import InputError
from classwright.table import text
from classwright.table.footer import TAIL_ROWS, count_footer
from classwright.table.layout import HEAD_ROWS, Row, filled, find_layout
from classwright.table.limits import MAX_CELL_BYTES, oversized_cell
from classwright.table.options import ReadOptions
from classwright.table.schema import Convention
from classwright.table.spelling import name_key
from classwright.table.table import Table, numbered
from classwright.table.trimming import trimmed
from classwright.wording import counted

SEPARATORS = ",;\t|"
_LONG_LINE = 8000
_R_ROW_NAMES = re.compile(rb'".*"\n"[0-9]+"')  # R numbers the rows, and has no name for that column


@dataclass(frozen=True)
class _Dialect:
    name: str  # of the file
    separator: str
    spaced: bool  # a space follows each separator

    def records(self, block: bytes, line: int, last: bool = True) -> Iterator[tuple[int, Row | None]]:
        """Each record with its first line. None stands for one that goes on in the next block."""
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
        lines: Iterator[str] = map(bytes.decode, io.BytesIO(block))
        if self.separator == " ":
            lines = (cells.strip(" \n") + "\n" for cells in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.spaced, strict=True)
        start = line
        try:
            for row in reader:
                yield start, row
                start = line + reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                raise oversized_cell(f"{self.name}, line {start}") from None
            if last or "end of data" not in str(error):
                raise InputError(
                    f"{self.name}, line {start}: a quote is not closed where its cell ends. "
                    'Close it, and write a quote inside a quoted cell twice ("").'
                ) from None
            yield start, None


def read_delimited(
    blocks: Iterator[bytes], name: str, options: ReadOptions, expected: Sequence[str], notes: list[str]
) -> Iterator[Table]:
    """`notes` is drained into each batch."""
    marked = _marking_last(blocks)
    block, last = next(marked)
    dialect = _find_dialect(block, name, options, expected)
    asked = options.header_row if isinstance(options.header_row, int) else 0
    depth = asked + (HEAD_ROWS if len(block) < 1 << 16 or block.count(b"\n", 0, 1 << 16) > 9 else 20)
    head = list(islice(dialect.records(block, 1, last), depth))
    numbers, rows = [n for n, _ in head], [row for _, row in head if row is not None]
    if len(rows) > 1 and {len(row) - 1 for row in rows[1:]} == {len(rows[0])} and _R_ROW_NAMES.match(block):
        rows[0].insert(0, "")
    layout = find_layout(rows, numbers, name, options, expected)
    notes += layout.notes
    line = numbers[layout.start] if layout.start < len(head) else _lines_in(block) + 1
    settled: dict[str, Convention] = {}
    rest = b""
    for block, last in chain([(_from_line(block, line - 1), last)], marked):  # noqa: B020
        block = rest + block
        if last:
            block = _without_footer(block, dialect, len(layout.names), notes)
        frame = _regular(block, dialect, layout.names)
        if frame is None:
            frame, lines, end = _irregular(block, dialect, layout.names, line, last)
            rest, line = _from_line(block, end - line), end
        else:
            lines, rest, line = numbered(frame.height, line), b"", line + frame.height
        table = Table(
            frame, name, lines, "line", tuple(notes), options, dialect.separator, typed=False, settled=settled
        )
        notes.clear()
        yield trimmed(table, layout)


def _marking_last(blocks: Iterator[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Blocks join while they hold few rows, so that no batch is too small to judge or to pay its way."""
    held = next(blocks, b"")
    for block in blocks:
        wide = block.find(b"\n") > _LONG_LINE and len(held) < 4 * len(block)
        if wide or 2 * len(block) < min(len(held), text.BLOCK_BYTES):
            held += block
        else:
            yield held, False
            held = block
    yield held, True


def _lines_in(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _from_line(block: bytes, skipped: int) -> bytes:
    return block.split(b"\n", skipped)[-1]


def _find_dialect(block: bytes, name: str, options: ReadOptions, expected: Sequence[str]) -> _Dialect:
    lines = [line for line in block[: 1 << 20].decode(errors="ignore").split("\n", 60)[:60] if line.strip()]
    lines = lines or [""]
    separator = options.delimiter
    if separator is None:
        present = [mark for mark in SEPARATORS if 2 * sum(mark in line for line in lines) >= len(lines)]
        present = present or [mark for mark in SEPARATORS if mark in lines[0] or mark in lines[-1]]
        if name_key(lines[0].strip('"')) in map(name_key, expected) and lines[1:2] != [] and not _wide(lines):
            separator = "\x1f"  # one column, whose commas are its own
        elif len(present) > 1:
            separator = _detected(lines, present, name)
        else:
            separator = present[0] if present else " " if " " in lines[-1].strip() else ","
    sample = "\n".join(lines[-20:])
    spaced = 10 * sample.count(separator + " ") > 9 * sample.count(separator) or f'{separator} "' in sample
    return _Dialect(
        name, separator, separator == " " or (spaced and f'{separator} "{separator}' not in sample)
    )


def _wide(lines: list[str]) -> bool:
    return any(sum(map(line.count, SEPARATORS)) > 1 for line in lines)


def _detected(lines: list[str], candidates: list[str], name: str) -> str:
    from clevercsv import Detector  # slow to import, and needless while only one separator is in sight

    sample = "\n".join(line[:2000] for line in lines[: 30 if len(lines[-1]) < 500 else 6])
    dialect = Detector().detect(sample, delimiters=candidates)
    if dialect is None or dialect.delimiter not in candidates:
        raise InputError(f"{name} does not show which character separates its cells. Give --separator.")
    return str(dialect.delimiter)


def _without_footer(block: bytes, dialect: _Dialect, width: int, notes: list[str]) -> bytes:
    body = block.rstrip(f"\n {dialect.separator}".encode())
    end = block.find(b"\n", len(body)) + 1 if body else 0
    tail = block[max(0, end - (1 << 18)) : end].split(b"\n")[-TAIL_ROWS - 1 : -1]
    if any(line.count(b'"') % 2 for line in tail):  # these lines may be parts of one cell
        tail = tail[max(i for i, line in enumerate(tail) if line.count(b'"') % 2) + 1 :]
    texts = [line.decode(errors="ignore") for line in tail]
    rows = list(csv.reader(texts, delimiter=dialect.separator, skipinitialspace=dialect.spaced))
    count, said = count_footer(rows, width)
    notes += said
    if empty := sum(bool(line.strip()) for line in block[end:].split(b"\n")):
        notes.append(f"Skipped {counted(empty, 'empty row')} at the end.")
    return block[: end - sum(len(line) + 1 for line in tail[len(tail) - count :])]


def _regular(block: bytes, dialect: _Dialect, names: list[str]) -> pl.DataFrame | None:
    """The block's cells, if each of its lines is one full row."""
    separator, quotes = dialect.separator, b'"' in block
    step = MAX_CELL_BYTES // 2
    if not block or separator == " " or (quotes and dialect.spaced):
        return None
    if any(block.find(b"\n", start, start + step) < 0 for start in range(0, len(block), step)):
        return None
    if dialect.spaced:
        while (spaced := f"{separator} ".encode()) in block:
            block = block.replace(spaced, separator.encode())
    try:
        frame = pl.read_csv(
            block,
            has_header=False,
            separator=separator,
            quote_char='"' if quotes else None,
            schema=dict.fromkeys(names, pl.String),
            truncate_ragged_lines=False,
        )
    except pl.exceptions.PolarsError:
        return None
    if quotes or frame[names[-1]].has_nulls() or block.startswith(b"\n"):
        codes = np.frombuffer(block, np.uint8)
        marks = codes == ord(separator)
        if quotes:
            inside = np.logical_xor.accumulate(codes == ord('"'))
            if (inside & (codes == ord("\n"))).any():
                return None
            marks &= ~inside
        if frame.height != _lines_in(block) or np.count_nonzero(marks) != frame.height * (len(names) - 1):
            return None
    return frame.with_columns(pl.all().replace("", None)) if quotes and b'""' in block else frame


def _irregular(
    block: bytes, dialect: _Dialect, names: list[str], line: int, last: bool
) -> tuple[pl.DataFrame, Integers, int]:
    """The block's cells, their lines, and the first line that it did not finish."""
    rows, lines, end = [], [], line + _lines_in(block)
    for number, row in dialect.records(block, line, last):
        if row is None:
            end = number
        elif len(row) == len(names) or not filled(row):
            rows.append(row if len(row) == len(names) else [""] * len(names))
            lines.append(number)
        else:
            raise InputError(
                f"{dialect.name}, line {number}: {counted(len(row), 'cell')} where the table has "
                f"{counted(len(names), 'column')}. Mend the row, put quotes around a cell that holds "
                f"{dialect.separator!r}, or give --separator or --header if one was mistaken."
            )
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    frame = pl.DataFrame(
        [
            pl.Series(name, [c or None for c in cells], pl.String)
            for name, cells in zip(names, columns, strict=True)
        ]
    )
    return frame, np.array(lines, dtype=np.int64), end
